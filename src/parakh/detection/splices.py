"""Finding synthetic passages inside real speech, which an average over the file would hide."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parakh.detection.calibration import Calibration, Heard, bounded, pooled

SPAN_S = 2.5  # of speech, at least
LEAST_SPEECH_S = 8  # in less, a span weighs enough in the average
USUAL_SPEECH_S = 60  # the length that the thresholds are set for
# A voice or a room can lift all its windows alike, so a span counts by how far it stands out.
# Only partly so, since an interview has voices that differ and are all real.
BASELINE_SHARE = 0.5


class Span(NamedTuple):
    first: int
    stop: int
    value: float


def contrasts(windows: Sequence[Heard]) -> list[Span]:
    """The shortest span of SPAN_S from each window, and its logit against the rest."""
    speech_s, logits = np.array([(window.speech_s, window.logit) for window in windows]).T
    if speech_s.sum() < LEAST_SPEECH_S:
        return []
    elapsed_s, summed = (np.cumsum([0, *values]) for values in (speech_s, speech_s * logits))
    stops = np.searchsorted(elapsed_s, elapsed_s[:-1] + SPAN_S)
    firsts = np.flatnonzero(stops < len(elapsed_s))
    stops = stops[firsts]
    means = (summed[stops] - summed[firsts]) / (elapsed_s[stops] - elapsed_s[firsts])
    values = means - BASELINE_SHARE * np.median(logits)
    return list(map(Span, firsts.tolist(), stops.tolist(), values.tolist()))


def scored_spans(windows: Sequence[Heard], calibration: Calibration) -> list[Span]:
    """Log likelihood ratios that allow for the length searched, for spans that lean synthetic."""
    speech_s = sum(window.speech_s for window in windows)
    allowance = calibration.passage_allowance * math.log(max(speech_s / USUAL_SPEECH_S, 1))
    slope, offset = calibration.passage_slope, calibration.passage_offset
    return [
        span._replace(value=bounded(slope * (span.value - allowance) + offset))
        for span in contrasts(windows)
        if calibration.score(pooled(windows[span.first : span.stop])) > 0
    ]
