"""The thresholds that scores reach, and how far the conditions of the sound may move them."""

from collections.abc import Collection, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from parakh.detection.calibration import SHIFT_TERMS, WEAKEST_FAKE, shift_terms
from parakh.detection.verdicts import Readings

LEAST_FOR_TAILS = 1000  # trials of a label; with fewer, too few lie in the tail to model it
ROUNDING = 0.1  # of the corner of a loss, in score
SCALES, EASINGS = np.linspace(0.4, 1.4, 11), np.linspace(0, 1.9, 20)


class Row(NamedTuple):
    """One channel's trials, as whole recordings."""

    scores: np.ndarray
    terms: np.ndarray  # by SHIFT_TERMS
    weights: np.ndarray  # the number of clips that each stands for
    allowed: float  # the share that may be wrong

    @classmethod
    def counted(cls, readings: Sequence[Readings], allowed: float = 0) -> Row:
        scores = np.array([each.all_synthetic for each in readings])
        terms = np.array([shift_terms(each.whole) for each in readings])
        return cls(scores, terms, np.ones(len(scores)), allowed)

    @classmethod
    def as_if_real(cls, real: Sequence[Readings], fake: Sequence[Readings], allowed: float) -> Row:
        """The density ratio estimate of real clips' scores (Qin and Zhang, 1997).

        Their top hundredth is a few clips of one or two sources, so a threshold counted there
        jumps with the sources. A fake with a likelihood ratio of 50 stands for a fiftieth of a
        real clip of its score, and there are hundreds of those.
        """
        row = cls.counted([*real, *fake], allowed)
        weights = 1 / (len(real) + len(fake) * np.exp(row.scores))
        return row._replace(weights=weights * len(real) / weights.sum())

    def shifted_by(self, shifts: Mapping[str, float]) -> np.ndarray:
        return self.terms @ [shifts.get(name, 0) for name in SHIFT_TERMS]

    def fake_bars(self, shifts: Mapping[str, float]) -> np.ndarray:
        return bars_reached(self.scores, self.shifted_by(shifts), WEAKEST_FAKE)

    def least_above(self, bars: np.ndarray) -> float:
        return above(bars, self.allowed, self.weights)


def bars_reached(scores: ArrayLike, by: ArrayLike, weakest: float) -> np.ndarray:
    """The inverse of `shifted_bar`: the highest threshold that each passes once it is shifted."""
    return np.subtract(scores, np.where(np.less(scores, weakest), np.maximum(by, 0), by))


def above(scores: ArrayLike, share: float, weights: np.ndarray | None = None) -> float:
    """The least threshold that at most `share` of the scores reach."""
    order = np.argsort(scores)[::-1]
    reached = np.cumsum(np.ones(len(order)) if weights is None else weights[order])
    passed = np.searchsorted(reached, share * reached[-1], side="right")
    return round(float(np.clip(np.take(scores, order[passed]), -100, 100)) + 1e-3, 4)


def quantile_shifts(rows: Collection[Row], side: int) -> dict[str, float]:
    """Quantile regression of one label's scores on the conditions. `side` is where it errs."""
    if sum(row.weights.sum() for row in rows) < LEAST_FOR_TAILS:
        return {}
    inputs = np.insert(np.concatenate([row.terms for row in rows]), 0, 1, axis=1)
    scores = side * np.concatenate([row.scores for row in rows])
    shares = np.concatenate([np.full(len(row.scores), row.allowed) for row in rows])
    counts = np.concatenate([row.weights for row in rows])

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        under = (inputs @ weights - scores) / ROUNDING
        loss = ROUNDING * counts @ (shares * under + np.logaddexp(0, -under))
        return loss, (counts * (shares - special.expit(-under))) @ inputs

    # Poor sound may lower the bar for `fake`, and may move that for `real` either way.
    bounds = [(None, None)] + [(None, 0 if side > 0 else None)] * len(SHIFT_TERMS)
    best = optimize.minimize(cost, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    return dict(zip(SHIFT_TERMS, (side * best[1:]).round(4).tolist(), strict=True))


def most_decisive(
    shifts: Mapping[str, float], real: Collection[Row], fake: Collection[Row]
) -> dict[str, float]:
    """The variant of `shifts` that catches most fakes while each real row keeps its share.

    Under regression alone, clean sound sets the bar and poor sound leaves its share unused. Only
    a scale and the shift for the worst condition are searched: more would overfit a few clips.
    """

    def variant(scale: float, easing: float) -> dict[str, float]:
        return {n: round(scale * by - easing * (n == "worst"), 4) for n, by in shifts.items()}

    def caught(tried: Mapping[str, float]) -> float:
        bar = max(row.least_above(row.fake_bars(tried)) for row in real)
        return sum(special.expit((row.fake_bars(tried) - bar) / ROUNDING).mean() for row in fake)

    tried = (variant(*pair) for pair in product(SCALES.tolist(), EASINGS.tolist()))
    return max(tried, key=caught) if shifts else {}
