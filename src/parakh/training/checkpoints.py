"""What a run has done so far, kept so that an interruption costs a minute or two."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from parakh.files import atomic


@dataclass
class History:
    unit: str
    done: list[int] = field(default_factory=list)
    training_loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)

    @property
    def last(self) -> int:
        return self.done[-1] if self.done else 0

    def add(self, done: int, training_loss: float, validation_loss: float) -> None:
        self.done.append(done)
        self.training_loss.append(training_loss)
        self.validation_loss.append(validation_loss)


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    parts: Mapping[str, Any]  # anything with state_dict and load_state_dict

    def save(self, history: History) -> None:
        state = {name: part.state_dict() for name, part in self.parts.items()}
        with atomic(self.path) as scratch:
            torch.save(state | {"history": asdict(history), "rng": torch.get_rng_state()}, scratch)

    def resume(self, unit: str) -> History:
        if not self.path.exists():
            return History(unit)
        state = torch.load(self.path, map_location="cpu", weights_only=True)
        for name, part in self.parts.items():
            part.load_state_dict(state[name])
        torch.set_rng_state(state["rng"])
        return History(**state["history"])
