"""A likelihood ratio as a step on a verbal scale."""

import math
from dataclasses import dataclass

from parakh.detection.result import Reason, Result, Verdict

TOP_RATIO = 1000  # a test set of some thousand clips cannot vouch for more


@dataclass(frozen=True)
class Strength:
    towards_fake: bool
    step: int  # from 0, one for each power of ten
    ratio: int  # to one significant digit, at most TOP_RATIO
    backs_verdict: bool

    @property
    def capped(self) -> bool:
        return self.ratio >= TOP_RATIO


def strength_of(result: Result) -> Strength | None:
    """None where the score is missing or is no likelihood ratio."""
    if result.score is None or Reason.REFERENCE_MODEL in result.reasons:
        return None
    exact = math.exp(min(abs(result.score), math.log(2 * TOP_RATIO)))
    step = int(math.log10(exact))
    # Rounded down, so that the figure neither overstates nor crosses into the next step.
    ratio = min(int(exact / 10**step) * 10**step, TOP_RATIO)
    towards_fake = result.score > 0
    leaning = Verdict.FAKE if towards_fake else Verdict.REAL
    return Strength(towards_fake, step, ratio, backs_verdict=result.verdict is leaning)
