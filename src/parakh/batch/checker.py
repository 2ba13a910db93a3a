"""A detector as a job: a few settings that pickle, with the model loaded once in each process."""

from dataclasses import dataclass
from pathlib import Path

from parakh.batch.journal import Record
from parakh.bundles import SHIPPED, ModelInfo
from parakh.detection.detector import Detector, load_detector
from parakh.errors import ErrorCode, ParakhError


@dataclass(frozen=True)
class Checker:
    model: str
    info: ModelInfo
    triage: bool
    explain: bool

    @classmethod
    def of(cls, model: str, *, triage: bool = False, explain: bool = False) -> "Checker":
        """Refuses a bad model at once, rather than once for every file."""
        info = load_detector(model, triage, None).info
        if model not in (folder.name for folder in SHIPPED.iterdir()):
            model = str(Path(model).absolute())
        return cls(model, info, triage, explain)

    @property
    def settings(self) -> str:
        return f"model={self.info.sha256[:16]} triage={self.triage:d} explain={self.explain:d}"

    def detector(self, threads: int | None = 1) -> Detector:
        detector = load_detector(self.model, self.triage, threads)
        if detector.info != self.info:
            message = f"The model {self.model} on this worker is not the one the run began with."
            raise ParakhError(ErrorCode.BAD_MODEL, message)
        return detector

    def __call__(self, path: str) -> Record:
        return self.detector().check(path, explain=self.explain).to_dict()
