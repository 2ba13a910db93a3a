"""A detector as a job: a few settings that pickle, with the model loaded once in each process."""

from dataclasses import dataclass
from pathlib import Path

from parakh.audio.spans import WHOLE, Span
from parakh.bundles import SHIPPED, ModelInfo
from parakh.detection.detector import Detector, load_detector
from parakh.errors import ErrorCode, ParakhError


@dataclass(frozen=True)
class Checker:
    model: str
    info: ModelInfo
    triage: bool
    explain: bool
    span: Span = WHOLE

    @classmethod
    def of(
        cls, model: str, *, triage: bool = False, explain: bool = False, span: Span = WHOLE
    ) -> Checker:
        """Refuses a bad model at once, rather than once for every file."""
        info = load_detector(model, triage, None).info
        if model not in (folder.name for folder in SHIPPED.iterdir()):
            model = str(Path(model).absolute())
        return cls(model, info, triage, explain, span)

    @property
    def settings(self) -> str:
        options = f"triage={self.triage:d} explain={self.explain:d}{self.span.settings}"
        return f"model={self.info.sha256[:16]} {options}"

    def detector(self, threads: int | None = 1) -> Detector:
        detector = load_detector(self.model, self.triage, threads)
        if detector.info != self.info:
            message = f"The model {self.model} on this worker is not the one the run began with."
            raise ParakhError(ErrorCode.BAD_MODEL, message)
        return detector
