"""What each kind of bundle makes of a recording's sound."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from parakh.audio import SAMPLE_RATE_HZ, Samples
from parakh.audio.windows import cut_windows
from parakh.bundles import Bundle, refusal
from parakh.detection.calibration import (
    Calibration,
    Heard,
    OperatingPoint,
    probability,
    read_settings,
)
from parakh.detection.listening import listen, network_logit
from parakh.detection.result import ChannelResult, Reason, Segment, Verdict
from parakh.detection.verdicts import Timeline

REFERENCE_SAMPLES = 2 * SAMPLE_RATE_HZ

OnSegment = Callable[[Segment], object]


@dataclass(frozen=True)
class Findings:
    windows: list[Heard]
    segments: list[Segment]
    channels: list[ChannelResult]  # empty without windows

    @classmethod
    def of(cls, timeline: Timeline) -> "Findings":
        channels = timeline.conclude() if timeline.windows else []
        return cls(timeline.windows, timeline.segments, channels)


def load_settings(bundle: Bundle, triage: bool) -> tuple[Calibration, OperatingPoint]:
    try:
        return read_settings(bundle.config, triage)
    except (KeyError, TypeError, ValueError):
        raise refusal(bundle.folder, "its calibration is damaged") from None


class WaveformJudge:
    def __init__(self, bundle: Bundle, triage: bool) -> None:
        self.settings = load_settings(bundle, triage)
        self.logit = network_logit(bundle.session())

    def segments(self, blocks: Iterator[Samples]) -> Iterator[Segment]:
        return map(Timeline(*self.settings).add, listen(cut_windows(blocks), self.logit))

    def __call__(self, blocks: Iterator[Samples], threads: int, on_segment: OnSegment) -> Findings:
        timeline = Timeline(*self.settings)
        for window in listen(cut_windows(blocks), self.logit, threads):
            on_segment(timeline.add(window))
        return Findings.of(timeline)


class ReferenceJudge:
    """The published LSTM: the first 2 s as they are, a raw logit, and no abstaining."""

    def __init__(self, bundle: Bundle, triage: bool) -> None:
        self.logit = network_logit(bundle.session())

    def segments(self, blocks: Iterator[Samples]) -> Iterator[Segment]:
        yield from self(blocks, 1, lambda segment: None).segments

    def __call__(self, blocks: Iterator[Samples], threads: int, on_segment: OnSegment) -> Findings:
        kept: list[Samples] = []

        def keep_opening(block: Samples) -> Samples:
            if sum(map(len, kept)) < REFERENCE_SAMPLES:
                kept.append(block)
            return block

        windows = list(listen(cut_windows(map(keep_opening, blocks)), lambda samples: 0.0))
        if not windows:
            return Findings([], [], [])
        channel = windows[0].channel
        opening = np.concatenate(kept)[:REFERENCE_SAMPLES, channel]
        score = round(self.logit(reference_input(opening)), 4)
        verdict = Verdict.FAKE if score > 0 else Verdict.REAL
        segment = Segment(0.0, len(opening) / SAMPLE_RATE_HZ, probability(score), verdict, channel)
        on_segment(segment)
        speech_s = sum(window.speech_s for window in windows)
        result = ChannelResult(
            channel, speech_s, verdict, score, probability(score), (Reason.REFERENCE_MODEL,)
        )
        return Findings(windows, [segment], [result])


def reference_input(samples: Samples) -> Samples:
    return np.pad(samples[:REFERENCE_SAMPLES], (0, max(REFERENCE_SAMPLES - len(samples), 0)))
