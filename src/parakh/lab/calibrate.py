"""The one calibrator: from trials to likelihood ratios and thresholds, for every kind of model."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import accumulate

import numpy as np
from scipy import optimize, special

from parakh.detection.calibration import PASSAGE_TERMS, TERMS, Calibration, terms
from parakh.detection.scorers import NOTHING
from parakh.detection.sequence import Segmentation
from parakh.detection.verdicts import Readings
from parakh.lab.doubts import doubted_clips
from parakh.lab.limits import LIMITS, TrialScores
from parakh.lab.trials import Trial
from parakh.migrations import CAUTIOUS_PASSAGES

PENALTY = 5e-4  # on the square of each weight but the plain slope
LEAST_MIXED = 20  # recordings of each label, for passages to be fitted


def calibrate(clips: Sequence[Trial], splices: Sequence[Trial] | None = ()) -> dict:
    """The calibration and thresholds of a bundle's config.

    `splices` is None for a model that cannot find passages.
    """
    calibration = replace(
        _fit_lines(clips), passages=None if splices is None else CAUTIOUS_PASSAGES
    )
    whole, joined = (
        [_segmentations(t, calibration) for t in each] for each in (clips, splices or ())
    )
    # One wrong label spoils dozens of joined recordings, which would put the bar over any passage.
    doubted = frozenset(doubted_clips(clips, calibration))
    spliced = list(zip(splices or (), joined, strict=True))
    trusted = [(trial, each[-1]) for trial, each in spliced if doubted.isdisjoint(trial.parts)]
    if fitted := _fit_passages(trusted, calibration):
        calibration = replace(calibration, passages=fitted)
    scores = TrialScores(calibration, has_joins=bool(fitted))
    for trial, segmentations in zip(clips, whole, strict=True):
        scores.add_clip(trial, segmentations)
    for trial, segmentations in spliced:
        scores.add_splice(trial, segmentations, is_trusted=doubted.isdisjoint(trial.parts))
    thresholds = {name: asdict(scores.thresholds(limits)) for name, limits in LIMITS.items()}
    return {"calibration": asdict(calibration), "thresholds": thresholds}


def _segmentations(trial: Trial, calibration: Calibration) -> list[Segmentation]:
    """Before the first window of the first side that speaks, and after each."""
    own = (window for window in trial.windows if window.channel == trial.windows[0].channel)
    return list(accumulate(own, lambda s, w: s.adding(w, calibration), initial=Segmentation()))


def _fit_lines(trials: Sequence[Trial]) -> Calibration:
    """On whole clips and their first windows, with labels even and large sources toned down."""
    sizes = Counter((trial.clip.group, trial.clip.label) for trial in trials)
    rows, labels, weights = [], [], []
    for trial in trials:
        parts = [window.pooled() for window in trial.windows]
        for speech in (sum(parts, NOTHING), *parts[:1]) if parts else ():
            values = terms(speech)
            rows.append([value * speech.logit for value in values] + values)
            labels.append(trial.clip.is_fake)
            weights.append(sizes[trial.clip.group, trial.clip.label] ** -0.25)
    is_fake, weight = np.array(labels), np.array(weights)
    weight /= np.where(is_fake, weight[is_fake].sum(), weight[~is_fake].sum())
    # A small corpus can be told apart without error, which would drive the slope to infinity.
    penalties = np.array([1 / len(rows)] + [max(PENALTY, 5 / len(rows))] * (len(rows[0]) - 1))
    slopes, offsets = np.split(_logistic(np.array(rows), is_fake, weight, penalties), 2)
    return Calibration(_named(TERMS, slopes), _named(TERMS, offsets), None)


def _fit_passages(
    spliced: Sequence[tuple[Trial, Segmentation]], calibration: Calibration
) -> dict[str, float] | None:
    """Each label's weight counts the recordings without a suspect part, so odds stay ratios."""
    totals = Counter(trial.clip.is_fake for trial, _ in spliced)
    rows, labels = [], []
    for trial, segmentation in spliced:
        if (readings := Readings.of(segmentation, calibration)).some_synthetic > -math.inf:
            rows.append(calibration.passage_terms(readings.suspect, readings.rest))
            labels.append(trial.clip.is_fake)
    if min(labels.count(False), labels.count(True)) < LEAST_MIXED:
        return None
    weight = np.array([1 / totals[label] for label in labels])
    # More evidence, and more of it, can never count for less. Half the speech has half the places
    # for chance to look like a passage, which fixes the last weight.
    bounds = [(None, None), (0.1, None), (None, 0), (0, None), (1, 1)]
    penalties = np.array([0, *[PENALTY] * 3, 0])
    return _named(
        PASSAGE_TERMS, _logistic(np.array(rows), np.array(labels), weight, penalties, bounds)
    )


def _logistic(
    rows: np.ndarray,
    is_fake: np.ndarray,
    weight: np.ndarray,
    penalties: np.ndarray,
    bounds: Sequence[tuple[float | None, float | None]] | None = None,
) -> np.ndarray:
    """Regression with bounds and a penalty for each weight, which scikit-learn's has not."""

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = rows @ weights
        entropy = weight @ (np.logaddexp(0, logits) - is_fake * logits)
        gradient = (weight * (special.expit(logits) - is_fake)) @ rows
        return entropy + penalties @ weights**2, gradient + 2 * penalties * weights

    return optimize.minimize(cost, np.zeros(len(penalties)), jac=True, bounds=bounds).x


def _named(names: Sequence[str], weights: np.ndarray) -> dict[str, float]:
    return dict(zip(names, weights.round(4).tolist(), strict=True))
