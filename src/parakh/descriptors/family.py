"""What a descriptor and a family of descriptors are."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from parakh.descriptors.speech import Speech


@dataclass(frozen=True)
class Descriptor:
    name: str
    unit: str  # empty for a pure number
    sentence: str
    follows_gain: bool = False  # a volume knob changes it, so it is never evidence


@dataclass(frozen=True)
class Family:
    name: str
    descriptors: tuple[Descriptor, ...]
    measure: Callable[[Speech], Mapping[str, float]]  # NaN or absent where it cannot be measured
