"""The limits on each kind of error, and the thresholds that keep every channel within them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

import numpy as np

from parakh.detection.calibration import WEAKEST_FAKE, WEAKEST_REAL, Calibration, Thresholds, shift
from parakh.detection.sequence import Segmentation
from parakh.detection.verdicts import LEAST_DECIDED_S, Readings
from parakh.lab.bars import (
    LEAST_FOR_TAILS,
    Row,
    above,
    bars_reached,
    most_decisive,
    quantile_shifts,
)
from parakh.lab.channels import CLEAN
from parakh.lab.trials import Trial
from parakh.migrations import CAUTION

PASSAGES_QUOTA = 1 / 3  # of the false alarms that clips are allowed
PASSAGES_SHIFT = 0.5  # of the shifts for whole clips: a few seconds tell their conditions badly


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
    joins_called_fake: float  # of the recordings that are joined from trusted real clips alone
    joins_suspect: float
    ever_running_fake: float  # of all real joins, by either reading alone, while they go on
    margin: float  # the weakest score that may decide


# The stated limits are 1% and 2%, and 3% and 5%. New sources do worse, so these aim inside them.
LIMITS = {
    "standard": Limits(
        real_called_fake=Shares(0.01, 0.02),
        expected_alarms=Shares(0.006, 0.013),
        fake_called_real=Shares(0.0175, 0.035),
        joins_called_fake=0.01,
        joins_suspect=0.08,
        ever_running_fake=0.008,
        margin=0.7,
    ),
    "triage": Limits(
        real_called_fake=Shares(0.1, 0.1),
        expected_alarms=Shares(0.1, 0.1),
        fake_called_real=Shares(0.015, 0.015),
        joins_called_fake=0.05,
        joins_suspect=0.2,
        ever_running_fake=0.05,
        margin=0,
    ),
}


class TrialScores:
    """The trials' scores, by the rows that the limits hold for."""

    def __init__(self, calibration: Calibration, *, has_joins: bool) -> None:
        self._calibration, self._has_joins = calibration, has_joins
        self._real: dict[str, list[Readings]] = defaultdict(list)
        self._fake: dict[str, list[Readings]] = defaultdict(list)
        self._running: list[list[Readings]] = []  # of real recordings, after each window
        self._joins: list[Readings] = []  # of the trusted ones, at their ends

    def add_clip(self, trial: Trial, segmentations: Sequence[Segmentation]) -> None:
        for readings in self._decidable(segmentations[-1:]):
            (self._fake if trial.clip.is_fake else self._real)[trial.channel].append(readings)

    def add_splice(
        self, trial: Trial, segmentations: Sequence[Segmentation], *, is_trusted: bool
    ) -> None:
        if not trial.clip.is_fake and (running := self._decidable(segmentations)):
            self._running.append(running)
            if is_trusted:
                self._joins.append(running[-1])

    def _decidable(self, segmentations: Sequence[Segmentation]) -> list[Readings]:
        every = (Readings.of(segmentation, self._calibration) for segmentation in segmentations)
        return [readings for readings in every if readings.whole.speech_s >= LEAST_DECIDED_S]

    def thresholds(self, limits: Limits) -> Thresholds:
        real_below, real_shifts = self._for_real(limits)
        counted = _counted(self._real, limits.real_called_fake)
        expected = self._expected_real(limits.expected_alarms)
        shifts = quantile_shifts(expected, 1)
        passage_shifts = {name: round(PASSAGES_SHIFT * by, 4) for name, by in shifts.items()}
        fakes = [Row.counted(row) for row in self._fake.values()]
        fake_shifts = most_decisive(shifts, [*counted, *expected], fakes)

        def passage_bars(row: Sequence[Readings]) -> np.ndarray:
            by = [shift(passage_shifts, r.suspect) for r in row]
            return bars_reached([r.some_synthetic for r in row], by, WEAKEST_FAKE)

        def for_fake(called: float, margin: float = 0) -> float:
            """Clips that a passage already condemns use up some of the count."""
            bars = [row.least_above(row.fake_bars(fake_shifts)) for row in expected]
            for row, readings in zip(counted, self._real.values(), strict=True):
                is_spared = passage_bars(readings) < [called + margin * r.is_clip for r in readings]
                bars.append(row.least_above(np.where(is_spared, row.fake_bars(fake_shifts), inf)))
            return max([limits.margin, *bars])

        if self._has_joins:
            in_clips = (
                above(passage_bars(row), limits.real_called_fake.of(channel) * PASSAGES_QUOTA)
                for channel, row in self._real.items()
            )
            in_trusted, in_all = (
                above(passage_bars(joins), limits.joins_called_fake)
                for joins in (self._joins, [run[-1] for run in self._running])
            )
            called = max(limits.margin, in_trusted)
            # The limits for clips come first, so no label is doubted on their account.
            clip_margin = round(max(called, in_all, *in_clips) - called, 4)
            suspect = min(
                above([r.some_synthetic for r in self._joins], limits.joins_suspect), called
            )
            fake_above = for_fake(called, clip_margin)
        else:
            fake_above = for_fake(inf)
            suspect, called = fake_above - CAUTION, fake_above + CAUTION
        bars = real_below, fake_above, max(suspect, real_below), called
        thresholds = Thresholds(*bars, CAUTION, CAUTION, real_shifts, fake_shifts, passage_shifts)
        if self._has_joins:
            thresholds = replace(
                thresholds, passage_real_below=WEAKEST_REAL, clip_passage_margin=clip_margin
            )
        return self._with_running_margins(thresholds, limits) if self._running else thresholds

    def _with_running_margins(self, thresholds: Thresholds, limits: Limits) -> Thresholds:
        """The whole settles within seconds, but each new turn is another chance of a passage."""
        peaks = np.array(
            [np.max([r.excesses(thresholds) for r in run], 0) for run in self._running]
        )
        whole, passage = (max(above(own, limits.ever_running_fake), 0) for own in peaks.T)
        return replace(thresholds, running_margin=whole, running_passage_margin=passage)

    def _for_real(self, limits: Limits) -> tuple[float, dict[str, float]]:
        rows = _counted(self._fake, limits.fake_called_real)
        shifts = quantile_shifts(rows, -1)
        lowest = (
            -row.least_above(bars_reached(-row.scores, -row.shifted_by(shifts), -WEAKEST_REAL))
            for row in rows
        )
        return min([-limits.margin, *lowest]), shifts

    def _expected_real(self, allowed: Shares) -> list[Row]:
        # With few trials the likelihood ratios are shrunk, and would imply too many alarms.
        if sum(map(len, self._real.values())) < LEAST_FOR_TAILS:
            return _counted(self._real, allowed)
        return [
            Row.as_if_real(row, self._fake.get(channel, ()), allowed.of(channel))
            for channel, row in self._real.items()
        ]


def _counted(by_channel: Mapping[str, Sequence[Readings]], allowed: Shares) -> list[Row]:
    return [Row.counted(row, allowed.of(channel)) for channel, row in by_channel.items()]
