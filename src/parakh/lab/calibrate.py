"""The one calibrator: from trials to likelihood ratios and thresholds, for every kind of model."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import accumulate

import numpy as np
from scipy import optimize, special

from parakh.detection.calibration import (
    PASSAGE_TERMS,
    TERMS,
    WEAKEST_FAKE,
    WEAKEST_REAL,
    Calibration,
    Thresholds,
    bar_reached,
    shift,
    terms,
)
from parakh.detection.scorers import NOTHING, Conditions
from parakh.detection.sequence import Segmentation
from parakh.detection.verdicts import LEAST_DECIDED_S, Readings
from parakh.lab.channels import CLEAN
from parakh.lab.trials import Trial
from parakh.migrations import CAUTION, CAUTIOUS_PASSAGES

PENALTY = 5e-4  # on the square of each weight but the plain slope
LEAST_FOR_SHIFTS = 2000  # trials of a label; with fewer, too few lie in the tail
ROUNDING = 0.1  # of the corner of the quantile loss, in score
LEAST_MIXED = 20  # recordings of each label, for passages to be fitted


@dataclass(frozen=True)
class Limits:
    """Shares that no channel may pass on the trials."""

    real_called_fake: float
    fake_called_real: float
    clean_share: float  # of those two, which clean sound is held to
    joins_called_fake: float  # of all the recordings that are joined from real speech alone
    joins_doubted: float
    margin: float  # the weakest score that may decide


# Inside the stated 2% and 5% (clean: 1% and 3%), since new sources do worse.
LIMITS = {
    "standard": Limits(0.016, 0.035, 0.5, 0.01, 0.08, margin=0.7),
    "triage": Limits(0.10, 0.015, 1, 0.05, 0.2, margin=0.0),
}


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
    if fitted := _fit_passages(splices or (), [each[-1] for each in joined], calibration):
        calibration = replace(calibration, passages=fitted)
    scores = _Scores(calibration, has_joins=bool(fitted))
    for trial, segmentations in zip(clips, whole, strict=True):
        scores.add_clip(trial, segmentations)
    for trial, segmentations in zip(splices or (), joined, strict=True):
        scores.add_splice(trial, segmentations)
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
    trials: Sequence[Trial], segmentations: Sequence[Segmentation], calibration: Calibration
) -> dict[str, float] | None:
    """Each label's weight counts the recordings without a suspect part, so odds stay ratios."""
    totals = Counter(trial.clip.is_fake for trial in trials)
    rows, labels = [], []
    for trial, segmentation in zip(trials, segmentations, strict=True):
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


class _Scores:
    """The trials' scores, by the rows that the limits hold for."""

    def __init__(self, calibration: Calibration, *, has_joins: bool) -> None:
        self._calibration, self._has_joins = calibration, has_joins
        self._real: dict[str, list[Readings]] = defaultdict(list)
        self._fake: dict[str, list[Readings]] = defaultdict(list)
        self._running: list[list[Readings]] = []  # of real recordings, after each window

    def add_clip(self, trial: Trial, segmentations: Sequence[Segmentation]) -> None:
        for readings in self._decidable(segmentations[-1:]):
            (self._fake if trial.clip.is_fake else self._real)[trial.channel].append(readings)

    def add_splice(self, trial: Trial, segmentations: Sequence[Segmentation]) -> None:
        if not trial.clip.is_fake and (running := self._decidable(segmentations)):
            self._running.append(running)

    def _decidable(self, segmentations: Sequence[Segmentation]) -> list[Readings]:
        every = (Readings.of(segmentation, self._calibration) for segmentation in segmentations)
        return [readings for readings in every if readings.whole.speech_s >= LEAST_DECIDED_S]

    def thresholds(self, limits: Limits) -> Thresholds:
        def allowed(share: float, channel: str) -> float:
            return share * limits.clean_share if channel == CLEAN else share

        fake_shifts = _fit_shifts(self._real, 1, partial(allowed, limits.real_called_fake))
        real_shifts = _fit_shifts(self._fake, -1, partial(allowed, limits.fake_called_real))
        joins = [run[-1] for run in self._running]

        def passage_bar(r: Readings) -> float:
            return bar_reached(r.some_synthetic, shift(fake_shifts, r.suspect), WEAKEST_FAKE)

        def real_bar(r: Readings) -> float:
            return bar_reached(-r.all_synthetic, -shift(real_shifts, r.whole), -WEAKEST_REAL)

        def of_real(passage_above: float) -> float:
            """Clips that a passage already condemns use up some of the share."""

            def score(r: Readings) -> float:
                own = bar_reached(r.all_synthetic, shift(fake_shifts, r.whole), WEAKEST_FAKE)
                return math.inf if passage_bar(r) >= passage_above else own

            found = [
                _above(list(map(score, row)), allowed(limits.real_called_fake, channel))
                for channel, row in self._real.items()
            ]
            return max([limits.margin, *found])

        if self._has_joins:
            # Passages may use up a third of what clips are allowed.
            in_clips = (
                _above(list(map(passage_bar, row)), allowed(limits.real_called_fake, c) / 3)
                for c, row in self._real.items()
            )
            in_joins = _above(list(map(passage_bar, joins)), limits.joins_called_fake)
            called = max(limits.margin, in_joins, *in_clips)
            doubted = min(_above([r.some_synthetic for r in joins], limits.joins_doubted), called)
            fake_above = of_real(called)
        else:
            fake_above = of_real(math.inf)
            doubted, called = fake_above - CAUTION, fake_above + CAUTION
        lowest = (
            -_above(list(map(real_bar, row)), allowed(limits.fake_called_real, channel))
            for channel, row in self._fake.items()
        )
        real_below = min([-limits.margin, *lowest])
        bars = real_below, fake_above, max(doubted, real_below), called
        thresholds = Thresholds(*bars, 0, real_shifts, fake_shifts)
        peaks = [max(each.excess(thresholds) for each in run) for run in self._running]
        margin = max(_above(peaks, limits.real_called_fake), 0) if peaks else CAUTION
        return replace(thresholds, running_margin=margin)


def _fit_shifts(
    rows: Mapping[str, Sequence[Readings]], side: int, allowed: Callable[[str], float]
) -> dict[str, float]:
    """Quantile regression of one label's scores on the conditions. `side` is where it errs."""
    every = [(readings, allowed(channel)) for channel, row in rows.items() for readings in row]
    if len(every) < LEAST_FOR_SHIFTS:
        return {}
    inputs = np.array([[1, *readings.whole.conditions] for readings, _ in every])
    scores, shares = np.array([(side * r.all_synthetic, share) for r, share in every]).T

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        under = (inputs @ weights - scores) / ROUNDING
        loss = ROUNDING * (shares @ under + np.logaddexp(0, -under).sum())
        return loss, (shares - special.expit(-under)) @ inputs

    # Poor sound may lower the bar for `fake`, and may move that for `real` either way.
    bounds = [(None, None)] + [(None, 0 if side > 0 else None)] * len(Conditions._fields)
    best = optimize.minimize(cost, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    return _named(Conditions._fields, side * best[1:])


def _above(scores: Sequence[float] | np.ndarray, share: float) -> float:
    """The least threshold that at most `share` of the scores reach."""
    ranked = np.sort(scores)[::-1]
    return round(float(np.clip(ranked[int(share * len(ranked))], -100, 100)) + 1e-3, 4)
