"""From scored windows to segments, passages, and a verdict for each channel.

Three readings are weighed: all real, all synthetic, and some synthetic.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from parakh.audio.quality import NARROW_BELOW_HZ
from parakh.detection.calibration import LONGEST_CLIP_S, Calibration, Thresholds, probability
from parakh.detection.makers import Resemblance
from parakh.detection.result import ChannelResult, Passage, Reason, Segment, Verdict
from parakh.detection.scorers import NOTHING, Pooled, ScoredWindow
from parakh.detection.sequence import Segmentation

LEAST_DECIDED_S = 1.0  # of speech, in a recording or in its suspect part
NOISY_BELOW_DB = 12
NAMED_ABOVE = 0.4  # of a condition
LISTED_WITHIN = 1.5  # a passage is listed if it scores this near the strongest, or the threshold
SEVERITY = [Verdict.REAL, Verdict.INCONCLUSIVE, Verdict.FAKE]


@dataclass(frozen=True)
class Findings:
    speech: Pooled = NOTHING  # of every channel
    segments: Sequence[Segment] = ()
    passages: Sequence[Passage] = ()
    channels: Sequence[ChannelResult] = ()  # none without speech


@dataclass(frozen=True)
class Readings:
    """Of one channel. The scores are log likelihood ratios against "all real"."""

    whole: Pooled
    runs: tuple[Pooled, ...]  # in which the best path is synthetic
    suspect: Pooled  # the runs that are most synthetic when taken together
    rest: Pooled
    all_synthetic: float
    some_synthetic: float  # -inf unless there is a suspect part and a rest

    @classmethod
    def of(cls, segmentation: Segmentation, calibration: Calibration) -> Readings:
        concluded = segmentation.concluded()
        runs, rest, whole = concluded.synthetic, concluded.real, concluded.whole
        ranked = concluded.strongest(calibration)
        pools = [pool for pool in accumulate(ranked) if pool.speech_s >= LEAST_DECIDED_S]
        suspect = max(pools, key=calibration.score, default=NOTHING)
        is_mixed = calibration.passages and pools and rest.speech_s >= LEAST_DECIDED_S
        some = calibration.passage_score(suspect, rest) if is_mixed else -math.inf
        return cls(whole, runs, suspect, rest, calibration.score(whole), some)

    @property
    def is_clip(self) -> bool:
        return self.whole.speech_s < LONGEST_CLIP_S

    def excesses(self, thresholds: Thresholds) -> tuple[float, float]:
        """How far "all synthetic" and "some synthetic" lie above their thresholds for `fake`."""
        margin = thresholds.clip_passage_margin * self.is_clip
        return (
            self.all_synthetic - thresholds.of(self.whole).fake_above,
            self.some_synthetic - thresholds.of(self.suspect).passage_fake_above - margin,
        )


class Timeline:
    """Takes windows in order, and can be concluded at any moment."""

    def __init__(self, calibration: Calibration, thresholds: Thresholds) -> None:
        self._calibration, self._thresholds = calibration, thresholds
        self._segmentations: dict[int, Segmentation] = defaultdict(Segmentation)
        self._resemblances: dict[int, Resemblance] = defaultdict(Resemblance)
        self._segments: list[Segment] = []

    def add(self, window: ScoredWindow) -> Segment:
        """A segment rests on the past alone, so it can be given out live."""
        channel, own = window.channel, window.pooled()
        self._segmentations[channel] = self._segmentations[channel].adding(
            window, self._calibration
        )
        score = self._calibration.score(own)
        verdict = self._thresholds.of(own).verdict(score)
        if score > 0 and own.speech_s:
            self._resemblances[channel].add(window.makers, own.speech_s)
        # Among many real windows a few look synthetic by chance.
        by_chance = (
            verdict == Verdict.FAKE and max(self.readings(channel).excesses(self._thresholds)) < 0
        )
        if by_chance or own.speech_s < LEAST_DECIDED_S / 2:
            verdict = Verdict.INCONCLUSIVE
        self._segments.append(Segment(*_times(own), probability(score), verdict, channel))
        return self._segments[-1]

    def readings(self, channel: int) -> Readings:
        return Readings.of(self._segmentations[channel], self._calibration)

    def conclude(self, *, running: bool = False) -> Findings:
        """`running` if more is to come."""
        readings = {channel: self.readings(channel) for channel in sorted(self._segmentations)}
        results = [self._judge(channel, each, running) for channel, each in readings.items()]
        # A channel with too little speech counts only if there is no better one.
        results = [each for each in results if Reason.TOO_SHORT not in each.reasons] or sorted(
            results, key=lambda each: each.speech_s
        )[-1:]
        passages, segments = [], self._segments
        for result in results:
            passages += (own := self._passages(result, readings[result.channel]))
            if result.verdict == Verdict.FAKE:
                segments = _marked(segments, own)
        speech = sum((each.whole for each in readings.values()), NOTHING)
        return Findings(speech, list(segments), passages, results)

    def _judge(self, channel: int, readings: Readings, running: bool) -> ChannelResult:
        limits, whole = self._thresholds.of(readings.whole), readings.whole
        whole_excess, passage_excess = readings.excesses(self._thresholds)
        score, some = readings.all_synthetic, readings.some_synthetic
        suspect, its_limits = readings.suspect, self._thresholds.of(readings.suspect)
        fake_alone = suspect.speech_s and self._calibration.score(suspect) >= its_limits.fake_above
        if whole.speech_s < LEAST_DECIDED_S:
            verdict, reasons = Verdict.INCONCLUSIVE, [Reason.TOO_SHORT]
        elif whole_excess >= limits.running_margin * running:
            verdict, reasons = Verdict.FAKE, [Reason.PARTLY_SYNTHETIC] * _has_real_part(readings)
        elif passage_excess >= limits.running_passage_margin * running:
            verdict, reasons = Verdict.FAKE, [Reason.PARTLY_SYNTHETIC]
        elif some >= limits.passage_suspect_above or (fake_alone and some > -math.inf):
            verdict, reasons = Verdict.INCONCLUSIVE, [Reason.SUSPECT_PASSAGE]
        elif score <= limits.real_below and some <= limits.passage_real_below:
            verdict, reasons = Verdict.REAL, []
        else:
            verdict, reasons = Verdict.INCONCLUSIVE, [Reason.WEAK_EVIDENCE]
        score = round(max(score, some), 4)
        # What hides synthesis hides its maker sooner.
        is_clear = not (hindrances := _hindrances(whole))
        maker = self._resemblances[channel].maker if verdict == Verdict.FAKE and is_clear else None
        figures = round(whole.speech_s, 3), verdict, score, probability(score)
        return ChannelResult(channel, *figures, (*reasons, *hindrances), resembles=maker)

    def _passages(self, result: ChannelResult, readings: Readings) -> list[Passage]:
        if result.verdict != Verdict.FAKE and Reason.SUSPECT_PASSAGE not in result.reasons:
            return []
        scored = [(self._calibration.score(run), run) for run in readings.runs or [readings.whole]]
        least = min(max(score for score, _ in scored), self._thresholds.fake_above) - LISTED_WITHIN
        return [
            Passage(*_times(run), round(score, 4), result.channel)
            for score, run in scored
            if score >= least
        ]


def worst(channels: Sequence[ChannelResult]) -> ChannelResult:
    return max(channels, key=lambda channel: (SEVERITY.index(channel.verdict), channel.score))


def _has_real_part(readings: Readings) -> bool:
    return readings.rest.speech_s >= max(2 * LEAST_DECIDED_S, 0.25 * readings.whole.speech_s)


def _hindrances(speech: Pooled) -> list[Reason]:
    heard = speech.conditions
    present = {
        Reason.NOISY: speech.snr_db < NOISY_BELOW_DB,
        Reason.BACKGROUND_MUSIC: heard.music > NAMED_ABOVE,
        Reason.REVERBERANT: heard.reverberation > NAMED_ABOVE,
        Reason.PROCESSED: max(heard.suppression, heard.retiming) > NAMED_ABOVE,
        Reason.NARROW_BAND: speech.bandwidth_hz < NARROW_BELOW_HZ,
    }
    return [reason for reason, is_present in present.items() if is_present]


def _marked(segments: Sequence[Segment], passages: Sequence[Passage]) -> list[Segment]:
    """A segment that leans synthetic is `fake` once it is known to lie in a passage."""
    marked, waiting = [], list(reversed(passages))
    for segment in segments:
        if waiting and segment.channel == waiting[-1].channel and segment.probability_fake > 0.5:
            while waiting and waiting[-1].end_s <= segment.start_s:
                waiting.pop()
            if waiting and waiting[-1].start_s < segment.end_s:
                segment = replace(segment, verdict=Verdict.FAKE)
        marked.append(segment)
    return marked


def _times(speech: Pooled) -> tuple[float, float]:
    return round(speech.start_s, 3), round(speech.end_s, 3)
