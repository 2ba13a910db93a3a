"""Finding synthetic passages inside real speech, which an average over the file would hide."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parakh.detection.calibration import Calibration, Heard, bounded, pooled

SHORT_SPAN_S, LONG_SPAN_S = 1.6, 10  # of speech, at least
LEAST_SPEECH_S = 8  # in less, a passage weighs enough in the average
USUAL_SPEECH_S = 60  # the length that the thresholds are set for
# A voice or a room lifts all its windows alike, so a short span counts by how far it stands out.
# The baseline is high among the rest, since an interview has voices that differ and are all real.
BASELINE_QUANTILE = 0.8
LEAST_ABOVE_BASELINE = 3  # windows: as many as a short passage can touch
STEADY_S = 1.0  # windows with less speech are too erratic to set the baseline


class Span(NamedTuple):
    first: int
    stop: int
    value: float


def contrasts(windows: Sequence[Heard]) -> list[Span]:
    """The short span from each window, and its logit against the rest."""
    steady = sorted(window.logit for window in windows if window.speech_s >= STEADY_S)
    if len(steady) <= LEAST_ABOVE_BASELINE or pooled(windows).speech_s < LEAST_SPEECH_S:
        return []
    baseline = min(float(np.quantile(steady, BASELINE_QUANTILE)), steady[-1 - LEAST_ABOVE_BASELINE])
    return [span._replace(value=span.value - baseline) for span in _spans(windows, SHORT_SPAN_S)]


def scored_spans(windows: Sequence[Heard], calibration: Calibration) -> list[Span]:
    """Spans that lean synthetic, with log likelihood ratios that allow for the length searched."""

    def own_score(span: Span) -> float:
        return calibration.score(pooled(windows[span.first : span.stop]))

    speech_s = pooled(windows).speech_s
    allowance = calibration.passage_allowance * math.log(max(speech_s / USUAL_SPEECH_S, 1))
    slope, offset = calibration.passage_slope, calibration.passage_offset
    short = [
        span._replace(value=bounded(slope * (span.value - allowance) + offset))
        for span in contrasts(windows)
        if own_score(span) > 0
    ]
    # A long passage lifts the baseline too, so it is judged as a recording of its own would be.
    long = [
        span._replace(value=score - math.log(speech_s / LONG_SPAN_S))
        for span in _spans(windows, LONG_SPAN_S)
        if (score := own_score(span)) > 0
    ]
    return short + long


def _spans(windows: Sequence[Heard], least_s: float) -> list[Span]:
    """The shortest run from each window that holds that much speech, and its mean logit."""
    speech_s, logits = np.array([(window.speech_s, window.logit) for window in windows]).T
    elapsed_s, summed = (np.cumsum([0, *values]) for values in (speech_s, speech_s * logits))
    stops = np.searchsorted(elapsed_s, elapsed_s[:-1] + least_s)
    firsts = np.flatnonzero(stops < len(elapsed_s))
    stops = stops[firsts]
    means = (summed[stops] - summed[firsts]) / (elapsed_s[stops] - elapsed_s[firsts])
    return list(map(Span, firsts.tolist(), stops.tolist(), means.tolist()))
