"""From a network's logits to likelihood ratios, and the thresholds that make those verdicts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any

import msgspec

from parakh.detection.result import Verdict
from parakh.detection.scorers import Conditions, Pooled

LONGEST_COUNTED_S = 10  # errors follow the voice and the room, so more speech adds little
STRONGEST_SCORE = 7.0  # a thousand to one: the data can vouch for no more
WEAKEST_FAKE, WEAKEST_REAL = 1.5, -1.2  # conditions move no threshold nearer to even odds
BRIEF_SPEECH_S, USUAL_SPEECH_S = 30, 60  # the lengths that passages are calibrated on
LONGEST_CLIP_S = 20  # of speech
TERMS = ("constant", "shortness", "low_snr", "low_bandwidth", *Conditions._fields)
SHIFT_TERMS = (*Conditions._fields, "worst")
PASSAGE_TERMS = ("constant", "own_score", "shortness", "rest_is_real", "brevity")

Finite = Annotated[float, msgspec.Meta(gt=-1e6, lt=1e6)]


def terms(speech: Pooled) -> list[float]:
    """In the order of TERMS, each from 0 to about 1."""
    return [
        1.0,
        _shortness(speech),
        min(max((25 - speech.snr_db) / 20, 0), 1.5),
        min(max((7000 - speech.bandwidth_hz) / 3000, 0), 1),
        *speech.conditions,
    ]


def _shortness(speech: Pooled) -> float:
    return math.log10(LONGEST_COUNTED_S / min(max(speech.speech_s, 0.25), LONGEST_COUNTED_S))


def shift_terms(speech: Pooled) -> list[float]:
    """In the order of SHIFT_TERMS. The first hindrance counts for more than a second one."""
    conditions = speech.conditions
    return [*conditions, max(conditions)]


def shift(shifts: Mapping[str, float], speech: Pooled) -> float:
    named = zip(SHIFT_TERMS, shift_terms(speech), strict=True)
    return sum(shifts.get(name, 0) * severity for name, severity in named)


def shifted_bar(bar: float, by: float, weakest: float) -> float:
    """Of a threshold that higher scores pass."""
    return max(bar + by, min(bar, weakest))


def probability(score: float) -> float:
    return round(0.5 + 0.5 * math.tanh(score / 2), 4)


def bounded(score: float) -> float:
    """Nearly unchanged around zero, and never past STRONGEST_SCORE. Order is kept."""
    return STRONGEST_SCORE * math.tanh(score / STRONGEST_SCORE)


@dataclass(frozen=True)
class Thresholds:
    real_below: Finite
    fake_above: Finite
    passage_suspect_above: Finite
    passage_fake_above: Finite
    # A call that still goes on is looked at many times, so each reading needs this much more.
    running_margin: Finite
    running_passage_margin: Finite
    # How far each condition, at its most severe, moves the verdicts. Scores shrink in poor sound,
    # so a real voice reaches `fake_above` there far more rarely than the limits allow.
    real_shifts: dict[str, Finite] = field(default_factory=dict)
    fake_shifts: dict[str, Finite] = field(default_factory=dict)
    passage_shifts: dict[str, Finite] = field(default_factory=dict)
    passage_real_below: Finite = STRONGEST_SCORE  # `real` must also outweigh "some synthetic"
    clip_passage_margin: Finite = 0  # a clip's few false alarms are better spent on its whole

    def of(self, speech: Pooled) -> Thresholds:
        """Shifted, once, for speech in these conditions."""
        real, fake = shift(self.real_shifts, speech), shift(self.fake_shifts, speech)
        passage = shift(self.passage_shifts, speech)
        return replace(
            self,
            real_below=-shifted_bar(-self.real_below, -real, -WEAKEST_REAL),
            fake_above=shifted_bar(self.fake_above, fake, WEAKEST_FAKE),
            passage_fake_above=shifted_bar(self.passage_fake_above, passage, WEAKEST_FAKE),
        )

    def verdict(self, score: float) -> Verdict:
        if score >= self.fake_above:
            return Verdict.FAKE
        return Verdict.REAL if score <= self.real_below else Verdict.INCONCLUSIVE


@dataclass(frozen=True)
class Calibration:
    slopes: dict[str, Finite]  # these two by TERMS; one that is absent counts for nothing
    offsets: dict[str, Finite]
    passages: dict[str, Finite] | None  # by PASSAGE_TERMS; None if the model cannot find any

    def line(self, speech: Pooled) -> tuple[float, float]:
        """The slope and offset from logits to log likelihood ratios, for speech like this."""
        values, (slopes, offsets) = terms(speech), self._by_term
        return max(math.sumprod(slopes, values), 0), math.sumprod(offsets, values)

    @cached_property
    def _by_term(self) -> list[list[float]]:
        return [[weights.get(name, 0) for name in TERMS] for weights in (self.slopes, self.offsets)]

    def score(self, speech: Pooled) -> float:
        """For "all synthetic" against "all real"."""
        slope, offset = self.line(speech)
        return bounded(slope * speech.logit + offset)

    def passage_terms(self, suspect: Pooled, rest: Pooled) -> list[float]:
        speech_s = min(max(suspect.speech_s + rest.speech_s, BRIEF_SPEECH_S), USUAL_SPEECH_S)
        brevity = math.log(USUAL_SPEECH_S / speech_s)
        return [1.0, self.score(suspect), _shortness(suspect), max(-self.score(rest), 0), brevity]

    def passage_score(self, suspect: Pooled, rest: Pooled) -> float:
        """For "some synthetic" against "all real"."""
        named = zip(PASSAGE_TERMS, self.passage_terms(suspect, rest), strict=True)
        score = sum((self.passages or {}).get(name, 0) * term for name, term in named)
        # The longer the recording, the more places there are for chance to look like a passage.
        return bounded(score - math.log(max(rest.speech_s / USUAL_SPEECH_S, 1)))


def read_settings(config: Mapping[str, Any], triage: bool) -> tuple[Calibration, Thresholds]:
    """Raises KeyError, TypeError or ValueError if they are damaged."""
    thresholds = config["thresholds"]["triage" if triage else "standard"]
    try:
        calibration = msgspec.convert(config["calibration"], Calibration)
        return calibration, msgspec.convert(thresholds, Thresholds)
    except msgspec.ValidationError as error:
        raise ValueError(error) from None
