"""Whose voices a synthetic one resembles, among the makers that a network was taught."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

SURE_ABOVE = 0.85  # probability, against the other makers and an unknown generator


def resembled(log_odds: Mapping[str, float]) -> str | None:
    """`log_odds` are of each maker against an unknown generator."""
    total = np.logaddexp.reduce([0, *log_odds.values()])
    return next((name for name, own in log_odds.items() if np.exp(own - total) > SURE_ABOVE), None)


@dataclass
class Resemblance:
    """The mean log odds over some synthetic speech."""

    speech_s: float = 0
    sums: dict[str, float] = field(default_factory=dict)

    def add(self, log_odds: Mapping[str, float], speech_s: float) -> None:
        self.speech_s += speech_s
        for name, own in log_odds.items():
            self.sums[name] = self.sums.get(name, 0) + own * speech_s

    @property
    def maker(self) -> str | None:
        return resembled({name: total / self.speech_s for name, total in self.sums.items()})
