"""The rules that turn scored windows into a timeline and a verdict for each channel."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from parakh.audio.quality import NARROW_BELOW_HZ
from parakh.detection.calibration import Calibration, Heard, OperatingPoint, pooled, probability
from parakh.detection.result import ChannelResult, Reason, Segment, Verdict
from parakh.detection.splices import scored_spans

LEAST_DECIDED_S = 1.0
NOISY_BELOW_DB = 12
SEVERITY = [Verdict.REAL, Verdict.INCONCLUSIVE, Verdict.FAKE]


class Timeline:
    """Takes windows in order. A segment rests on the past alone, so it can be given out live."""

    def __init__(self, calibration: Calibration, point: OperatingPoint) -> None:
        self._calibration, self._point = calibration, point
        self.windows: list[Heard] = []
        self.segments: list[Segment] = []
        self._leaning_real: dict[int, int] = defaultdict(int)

    def add(self, window: Heard) -> Segment:
        score = self._calibration.score(window)
        verdict = self._point.verdict(score)
        # Among many real windows a few look synthetic by chance.
        allowance = math.log1p(self._leaning_real[window.channel])
        by_chance = verdict == Verdict.FAKE and score - allowance < self._point.fake_above
        if by_chance or window.speech_s < LEAST_DECIDED_S / 2:
            verdict = Verdict.INCONCLUSIVE
        self._leaning_real[window.channel] += score < 0
        start_s, end_s = round(window.start_s, 3), round(window.end_s, 3)
        self.windows.append(window)
        self.segments.append(Segment(start_s, end_s, probability(score), verdict, window.channel))
        return self.segments[-1]

    def conclude(self) -> list[ChannelResult]:
        """A result for each channel with enough speech to count, or else for the best there is."""
        places = defaultdict(list)
        for place, window in enumerate(self.windows):
            places[window.channel].append(place)
        results = [self._conclude(places[channel]) for channel in sorted(places)]
        enough = [result for result in results if Reason.TOO_SHORT not in result.reasons]
        return enough or [max(results, key=lambda result: result.speech_s)]

    def _conclude(self, places: Sequence[int]) -> ChannelResult:
        windows = [self.windows[place] for place in places]
        whole, point = pooled(windows), self._point
        score = self._calibration.score(whole)
        verdict, reasons = point.verdict(score), []
        spans = [] if verdict == Verdict.FAKE else scored_spans(windows, self._calibration)
        strongest = max((span.value for span in spans), default=-math.inf)
        marked = any(self.segments[place].verdict == Verdict.FAKE for place in places)
        if whole.speech_s < LEAST_DECIDED_S:
            verdict, reasons = Verdict.INCONCLUSIVE, [Reason.TOO_SHORT]
        elif strongest >= point.passage_fake_above:
            verdict, score, reasons = Verdict.FAKE, strongest, [Reason.PARTLY_SYNTHETIC]
            for span in spans:
                if span.value >= point.passage_fake_above:
                    # A passage seldom starts or ends where a window does.
                    self._mark_fake(places[max(span.first - 1, 0) : span.stop + 1])
        elif verdict == Verdict.INCONCLUSIVE:
            reasons = [Reason.WEAK_EVIDENCE]
        elif verdict == Verdict.REAL and (marked or strongest >= point.passage_suspect_above):
            verdict, reasons = Verdict.INCONCLUSIVE, [Reason.SUSPECT_PASSAGE]
        reasons += [Reason.NOISY] * (whole.snr_db < NOISY_BELOW_DB)
        reasons += [Reason.NARROW_BAND] * (whole.bandwidth_hz < NARROW_BELOW_HZ)
        speech_s, score = round(whole.speech_s, 3), round(score, 4)
        return ChannelResult(
            whole.channel, speech_s, verdict, score, probability(score), tuple(reasons)
        )

    def _mark_fake(self, places: Sequence[int]) -> None:
        for place in places:
            if self.segments[place].probability_fake > 0.5:
                self.segments[place] = replace(self.segments[place], verdict=Verdict.FAKE)


def worst(channels: Sequence[ChannelResult]) -> ChannelResult:
    return max(channels, key=lambda channel: (SEVERITY.index(channel.verdict), channel.score))
