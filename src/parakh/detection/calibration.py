"""From the network's logits to likelihood ratios, and from those to verdicts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from parakh.detection.result import Verdict

LONGEST_COUNTED_S = 10  # errors follow the voice and the room, so more speech adds little
STRONGEST_SCORE = 7.0  # a thousand to one: the data can vouch for no more


class Heard(NamedTuple):
    """A stretch of speech as the network and the quality measures found it."""

    start_s: float
    end_s: float
    speech_s: float
    logit: float
    snr_db: float
    bandwidth_hz: float
    channel: int = 0


def pooled(windows: Sequence[Heard]) -> Heard:
    """The windows as one, each counting by its speech."""
    table = np.array(windows)
    logit, snr_db, bandwidth_hz = np.average(table[:, 3:6], axis=0, weights=table[:, 2]).tolist()
    first, speech_s = windows[0], float(table[:, 2].sum())
    return Heard(
        first.start_s, windows[-1].end_s, speech_s, logit, snr_db, bandwidth_hz, first.channel
    )


def conditions(heard: Heard) -> list[float]:
    """A constant, then how short, noisy and narrow the speech is, each from 0 to about 1."""
    return [
        1.0,
        math.log10(LONGEST_COUNTED_S / min(max(heard.speech_s, 0.5), LONGEST_COUNTED_S)),
        min(max((25 - heard.snr_db) / 20, 0), 1.5),
        min(max((7000 - heard.bandwidth_hz) / 3000, 0), 1),
    ]


def probability(score: float) -> float:
    return round(0.5 + 0.5 * math.tanh(score / 2), 4)


def bounded(score: float) -> float:
    """Nearly unchanged around zero, and never past STRONGEST_SCORE. Order is kept."""
    return STRONGEST_SCORE * math.tanh(score / STRONGEST_SCORE)


@dataclass(frozen=True)
class OperatingPoint:
    real_below: float
    fake_above: float
    passage_suspect_above: float
    passage_fake_above: float

    def verdict(self, score: float) -> Verdict:
        if score >= self.fake_above:
            return Verdict.FAKE
        return Verdict.REAL if score <= self.real_below else Verdict.INCONCLUSIVE


@dataclass(frozen=True)
class Calibration:
    slopes: Sequence[float]  # these two weigh `conditions`
    offsets: Sequence[float]
    passage_slope: float
    passage_offset: float
    passage_allowance: float  # in contrast, each time that the speech grows e-fold

    def score(self, heard: Heard) -> float:
        terms = zip(conditions(heard), self.slopes, self.offsets, strict=True)
        return bounded(sum(x * (slope * heard.logit + offset) for x, slope, offset in terms))


def read_settings(config: Mapping[str, Any], triage: bool) -> tuple[Calibration, OperatingPoint]:
    """Raises KeyError, TypeError or ValueError if they are damaged."""
    calibration = Calibration(**config["calibration"])
    point = OperatingPoint(**config["thresholds"]["triage" if triage else "standard"])
    if not np.isfinite(np.hstack([*vars(calibration).values(), *vars(point).values()])).all():
        raise ValueError
    calibration.score(Heard(0, 1, 1, 0, 0, 0))
    return calibration, point
