"""The limits on each kind of error, and the thresholds that keep every channel within them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from parakh.detection.calibration import (
    SHIFT_TERMS,
    WEAKEST_FAKE,
    WEAKEST_REAL,
    Calibration,
    Thresholds,
    bar_reached,
    shift,
    shift_terms,
)
from parakh.detection.sequence import Segmentation
from parakh.detection.verdicts import LEAST_DECIDED_S, Readings
from parakh.lab.channels import CLEAN
from parakh.lab.trials import Trial
from parakh.migrations import CAUTION

LEAST_FOR_TAILS = 1000  # trials of a label; with fewer, too few lie in the tail to model it
ROUNDING = 0.1  # of the corner of the quantile loss, in score
PASSAGES_QUOTA = 1 / 3  # of the false alarms that clips are allowed


class Shares(NamedTuple):
    clean: float
    degraded: float

    def of(self, channel: str) -> float:
        return self.clean if channel == CLEAN else self.degraded


@dataclass(frozen=True)
class Limits:
    real_called_fake: Shares  # as counted on the trials
    expected_alarms: Shares  # as the likelihood ratios imply
    fake_called_real: Shares
    joins_called_fake: float  # of all the recordings that are joined from real speech alone
    joins_doubted: float
    margin: float  # the weakest score that may decide


# The stated limits are 1% and 2%, and 3% and 5%. New sources do worse, so these aim inside them.
LIMITS = {
    "standard": Limits(
        Shares(0.01, 0.02), Shares(0.006, 0.016), Shares(0.0175, 0.035), 0.01, 0.08, margin=0.7
    ),
    "triage": Limits(Shares(0.1, 0.1), Shares(0.1, 0.1), Shares(0.015, 0.015), 0.05, 0.2, margin=0),
}


class _Row(NamedTuple):
    """One channel's trials, each with the number of clips that it stands for."""

    readings: Sequence[Readings]
    weights: np.ndarray

    @classmethod
    def counted(cls, readings: Sequence[Readings]) -> _Row:
        return cls(readings, np.ones(len(readings)))

    @classmethod
    def as_if_real(cls, real: Sequence[Readings], fake: Sequence[Readings]) -> _Row:
        """The density ratio estimate of real clips' scores (Qin and Zhang, 1997).

        Their top hundredth is a few clips of one or two sources, so a threshold counted there
        jumps with the sources. A fake with a likelihood ratio of 50 stands for a fiftieth of a
        real clip of its score, and there are hundreds of those.
        """
        readings = [*real, *fake]
        weights = 1 / (len(real) + len(fake) * np.exp([r.all_synthetic for r in readings]))
        return cls(readings, weights * len(real) / weights.sum())


class TrialScores:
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
        real_below, real_shifts = self._for_real(limits)
        expected = self._expected_real()
        fake_shifts = _fit_shifts(expected, 1, limits.expected_alarms)
        joins = [run[-1] for run in self._running]

        def whole_bar(r: Readings) -> float:
            return bar_reached(r.all_synthetic, shift(fake_shifts, r.whole), WEAKEST_FAKE)

        def passage_bar(r: Readings) -> float:
            return bar_reached(r.some_synthetic, shift(fake_shifts, r.suspect), WEAKEST_FAKE)

        def for_fake(passage_above: float) -> float:
            """Clips that a passage already condemns use up some of the count."""
            bars = [limits.margin]
            for channel, row in self._real.items():
                own = [math.inf if passage_bar(r) >= passage_above else whole_bar(r) for r in row]
                bars.append(_above(own, limits.real_called_fake.of(channel)))
            for channel, (readings, weights) in expected.items():
                share = limits.expected_alarms.of(channel)
                bars.append(_above(list(map(whole_bar, readings)), share, weights))
            return max(bars)

        if self._has_joins:
            in_clips = (
                _above(list(map(passage_bar, row)), limits.real_called_fake.of(c) * PASSAGES_QUOTA)
                for c, row in self._real.items()
            )
            in_joins = _above(list(map(passage_bar, joins)), limits.joins_called_fake)
            called = max(limits.margin, in_joins, *in_clips)
            doubted = min(_above([r.some_synthetic for r in joins], limits.joins_doubted), called)
            fake_above = for_fake(called)
        else:
            fake_above = for_fake(math.inf)
            doubted, called = fake_above - CAUTION, fake_above + CAUTION
        bars = real_below, fake_above, max(doubted, real_below), called
        thresholds = Thresholds(*bars, CAUTION, CAUTION, real_shifts, fake_shifts)
        if self._has_joins:
            thresholds = replace(thresholds, passage_real_below=WEAKEST_REAL)
        return self._with_running_margins(thresholds, limits) if self._running else thresholds

    def _with_running_margins(self, thresholds: Thresholds, limits: Limits) -> Thresholds:
        """The whole settles within seconds, but each new turn is another chance of a passage."""
        peaks = np.array(
            [np.max([r.excesses(thresholds) for r in run], 0) for run in self._running]
        )
        share = limits.expected_alarms.degraded / 2  # for each reading
        whole, passage = (max(_above(own, share), 0) for own in peaks.T.tolist())
        return replace(thresholds, running_margin=whole, running_passage_margin=passage)

    def _for_real(self, limits: Limits) -> tuple[float, dict[str, float]]:
        rows = {channel: _Row.counted(row) for channel, row in self._fake.items()}
        shifts = _fit_shifts(rows, -1, limits.fake_called_real)

        def bar(r: Readings) -> float:
            return bar_reached(-r.all_synthetic, -shift(shifts, r.whole), -WEAKEST_REAL)

        lowest = (
            -_above(list(map(bar, row)), limits.fake_called_real.of(channel))
            for channel, row in self._fake.items()
        )
        return min([-limits.margin, *lowest]), shifts

    def _expected_real(self) -> dict[str, _Row]:
        # With few trials the likelihood ratios are shrunk, and would imply too many alarms.
        has_tail = sum(map(len, self._real.values())) >= LEAST_FOR_TAILS
        return {
            channel: _Row.as_if_real(row, self._fake.get(channel, ()))
            if has_tail
            else _Row.counted(row)
            for channel, row in self._real.items()
        }


def _fit_shifts(rows: Mapping[str, _Row], side: int, allowed: Shares) -> dict[str, float]:
    """Quantile regression of one label's scores on the conditions. `side` is where it errs."""
    if sum(row.weights.sum() for row in rows.values()) < LEAST_FOR_TAILS:
        return {}
    every = [(r, allowed.of(channel)) for channel, row in rows.items() for r in row.readings]
    inputs = np.array([[1, *shift_terms(readings.whole)] for readings, _ in every])
    scores, shares = np.array([(side * r.all_synthetic, share) for r, share in every]).T
    counts = np.concatenate([row.weights for row in rows.values()])

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        under = (inputs @ weights - scores) / ROUNDING
        loss = ROUNDING * counts @ (shares * under + np.logaddexp(0, -under))
        return loss, (counts * (shares - special.expit(-under))) @ inputs

    # Poor sound may lower the bar for `fake`, and may move that for `real` either way.
    bounds = [(None, None)] + [(None, 0 if side > 0 else None)] * len(SHIFT_TERMS)
    best = optimize.minimize(cost, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    return dict(zip(SHIFT_TERMS, (side * best[1:]).round(4).tolist(), strict=True))


def _above(scores: Sequence[float], share: float, weights: np.ndarray | None = None) -> float:
    """The least threshold that at most `share` of the scores reach."""
    order = np.argsort(scores)[::-1]
    reached = np.cumsum(np.ones(len(order)) if weights is None else weights[order])
    passed = np.searchsorted(reached, share * reached[-1], side="right")
    return round(float(np.clip(scores[order[passed]], -100, 100)) + 1e-3, 4)
