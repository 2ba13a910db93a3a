"""What each kind of bundle makes of a recording's sound."""

from collections.abc import Callable, Iterator

import numpy as np

from parakh.audio import SAMPLE_RATE_HZ, Samples
from parakh.audio.windows import cut_windows
from parakh.bundles import Bundle, refusal
from parakh.detection.calibration import Calibration, Thresholds, probability, read_settings
from parakh.detection.result import ChannelResult, Passage, Reason, Segment, Verdict
from parakh.detection.scorers import NOTHING, evenly_scored, network_scorer, score_windows
from parakh.detection.verdicts import Findings, Timeline

REFERENCE_SAMPLES = 2 * SAMPLE_RATE_HZ

OnSegment = Callable[[Segment], object]


def load_settings(bundle: Bundle, triage: bool) -> tuple[Calibration, Thresholds]:
    try:
        return read_settings(bundle.config, triage)
    except KeyError, TypeError, ValueError:
        raise refusal(bundle.folder, "its calibration is damaged") from None


class WaveformJudge:
    def __init__(self, bundle: Bundle, triage: bool) -> None:
        self.scorer = network_scorer(bundle.session())
        self.live_settings = load_settings(bundle, triage)

    def __call__(self, blocks: Iterator[Samples], threads: int, on_segment: OnSegment) -> Findings:
        timeline = Timeline(*self.live_settings)
        for window in score_windows(cut_windows(blocks), self.scorer, threads):
            on_segment(timeline.add(window))
        return timeline.conclude()


class ReferenceJudge:
    """The published LSTM: the first 2 s as they are, a raw logit, and no abstaining."""

    live_settings = None

    def __init__(self, bundle: Bundle, triage: bool) -> None:
        self._session = bundle.session()

    def __call__(self, blocks: Iterator[Samples], threads: int, on_segment: OnSegment) -> Findings:
        kept: list[Samples] = []

        def keep_opening(block: Samples) -> Samples:
            if sum(map(len, kept)) < REFERENCE_SAMPLES:
                kept.append(block)
            return block

        speech, channel = NOTHING, None
        for window in cut_windows(map(keep_opening, blocks)):
            speech += evenly_scored(window, 0).pooled()
            channel = window.channel if channel is None else channel
        if channel is None:
            return Findings()
        opening = np.concatenate(kept)[:REFERENCE_SAMPLES, channel]
        [logit] = self._session.run(None, {"waves": reference_input(opening)[None]})
        score = round(logit.item(), 4)
        verdict = Verdict.FAKE if score > 0 else Verdict.REAL
        segment = Segment(0.0, len(opening) / SAMPLE_RATE_HZ, probability(score), verdict, channel)
        on_segment(segment)
        result = ChannelResult(
            channel, speech.speech_s, verdict, score, probability(score), (Reason.REFERENCE_MODEL,)
        )
        passages = [Passage(0.0, segment.end_s, score, channel)] * (verdict == Verdict.FAKE)
        return Findings(speech, [segment], passages, [result])


def reference_input(samples: Samples) -> Samples:
    return np.pad(samples[:REFERENCE_SAMPLES], (0, max(REFERENCE_SAMPLES - len(samples), 0)))
