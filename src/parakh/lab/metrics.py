"""Measures of a detector. A score is a natural-log likelihood ratio; higher is more synthetic."""

import numpy as np
from numpy.typing import ArrayLike

# ASVspoof 5's costs: accepting a fake costs 10, rejecting a real clip 1, and 5% are fakes.
COST_MISSED_FAKE, COST_FALSE_ALARM, PRIOR_FAKE = 10.0, 1.0, 0.05


class Ranking:
    """Scores sorted once, so that any weighting of the clips is measured in linear time.

    Every measure is NaN unless both labels have weight.
    """

    def __init__(self, scores: ArrayLike, is_fake: ArrayLike) -> None:
        self.thresholds, self._ranks = np.unique(np.asarray(scores, float), return_inverse=True)
        self._is_fake = np.asarray(is_fake, bool)

    def curve(self, weights: ArrayLike | None = None) -> "Curve":
        weight = np.ones(len(self._ranks)) if weights is None else np.asarray(weights, float)
        real, fake = (
            np.bincount(self._ranks, weight * mask, len(self.thresholds))
            for mask in (~self._is_fake, self._is_fake)
        )
        return Curve(self.thresholds, real, fake)


class Curve:
    """Both error rates at every threshold, from flagging all clips to flagging none."""

    def __init__(self, scores: np.ndarray, real: np.ndarray, fake: np.ndarray) -> None:
        self.defined = bool(real.sum() and fake.sum())
        self._scores = scores
        self._real, self._fake = real / (real.sum() or np.nan), fake / (fake.sum() or np.nan)
        self.false_alarms = np.append(np.cumsum(self._real[::-1])[::-1], 0)
        self.misses = np.append(0, np.cumsum(self._fake))

    def eer(self) -> float:
        if not self.defined:
            return np.nan
        return float(np.interp(0, self.misses - self.false_alarms, self.misses))

    def auc(self) -> float:
        if not self.defined:
            return np.nan
        return float(np.trapezoid(1 - self.false_alarms, self.misses))

    def min_dcf(self) -> float:
        if not self.defined:
            return np.nan
        miss, alarm = COST_MISSED_FAKE * PRIOR_FAKE, COST_FALSE_ALARM * (1 - PRIOR_FAKE)
        return float((miss * self.misses + alarm * self.false_alarms).min() / min(miss, alarm))

    def cllr(self) -> float:
        if not self.defined:
            return np.nan
        real = self._real @ np.logaddexp(0, self._scores)
        fake = self._fake @ np.logaddexp(0, -self._scores)
        return float((real + fake) / (2 * np.log(2)))


def eer(scores: ArrayLike, is_fake: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Equal error rate, from 0 to 1, interpolated between thresholds."""
    return Ranking(scores, is_fake).curve(weights).eer()


def auc(scores: ArrayLike, is_fake: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The chance that a fake outscores a real clip; a tie counts half."""
    return Ranking(scores, is_fake).curve(weights).auc()


def min_dcf(scores: ArrayLike, is_fake: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Detection cost at the best threshold; 1 is the cost of ignoring the scores."""
    return Ranking(scores, is_fake).curve(weights).min_dcf()


def cllr(scores: ArrayLike, is_fake: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Log-likelihood-ratio cost in bits; 1 is the cost of always answering even odds."""
    return Ranking(scores, is_fake).curve(weights).cllr()
