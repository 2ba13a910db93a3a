"""What `--explain` adds to a result. These are measurements, never the network's reasons."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A descriptor that stands out against real speech of like quality."""

    name: str
    family: str
    unit: str  # empty for a pure number
    sentence: str  # what it measures, in plain words
    value: float
    real_low: float  # the middle 90% of real speech of like quality lies from here
    real_median: float
    real_high: float  # to here
    direction: str  # "above" or "below": the side of `threshold` that is the anomaly
    threshold: float
    p_real: float  # the share of real clips of like quality beyond the threshold
    p_df: float  # the same share of synthetic clips
    contribution: float  # to `acoustic_score`; positive is towards synthetic


@dataclass(frozen=True)
class Contribution:
    name: str
    value: float | None
    contribution: float


@dataclass(frozen=True)
class Evidence:
    findings: tuple[Finding, ...]  # the most telling first; empty when nothing stands out
    quality_band: str  # what "like quality" means here, such as "wide band, SNR above 25 dB"
    examined: int  # descriptors that the study found reliable at this quality
    left_out: tuple[str, ...]  # selected by the study, but unreliable at this quality
    acoustic_score: float  # the acoustic model's log likelihood ratio
    baseline: float  # acoustic_score is this plus all the contributions
    contributions: tuple[Contribution, ...]  # the largest first
    disagrees: bool  # the descriptors point one way and the network's verdict the other
