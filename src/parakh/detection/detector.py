"""The public way in: a file, an array or a live stream goes in, and a result comes out."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain
from pkgutil import resolve_name

import numpy as np
from numpy.typing import ArrayLike

from parakh.audio import SAMPLE_RATE_HZ, Samples
from parakh.audio.container import Source, open_binary
from parakh.audio.decode import Conditioner, Recording, open_recording
from parakh.audio.quality import Quality
from parakh.bundles import ModelInfo, load_bundle
from parakh.detection.calibration import pooled
from parakh.detection.judges import Findings, OnSegment
from parakh.detection.lips import with_lips
from parakh.detection.result import Reason, Result, Segment, Verdict
from parakh.detection.verdicts import worst
from parakh.errors import ErrorCode, ParakhError

__all__ = ["Detector", "ParakhError", "Reason", "Result", "Segment", "Verdict", "check"]

LEAST_SPEECH_S = 0.3  # less is a cluck or a drum that passed for a syllable
CLIPPED_ABOVE = 0.01
MOST_LOST = 0.1  # past this, what a decoder makes up could pass for synthesis
ARRAY_BLOCK = 2**16

# By name, so that a plain check imports neither SciPy nor Praat.
JUDGES = {
    "waveform": "parakh.detection.judges:WaveformJudge",
    "reference": "parakh.detection.judges:ReferenceJudge",
    "acoustic": "parakh.detection.acoustic:AcousticJudge",
    "hybrid": "parakh.detection.acoustic:HybridJudge",
}

Progress = Callable[[float, float | None], object]


class Detector:
    """A loaded model. One detector can serve many threads."""

    def __init__(
        self,
        model: str | os.PathLike[str] = "default",
        *,
        triage: bool = False,
        threads: int | None = None,
    ) -> None:
        """`model` is a shipped name or a bundle's folder. `threads` share one recording."""
        self.bundle = load_bundle(model, JUDGES)
        self.triage = triage
        self._judge = resolve_name(JUDGES[self.bundle.kind])(self.bundle, triage)
        self._threads = threads or os.cpu_count() or 1

    @property
    def info(self) -> ModelInfo:
        return self.bundle.info

    @cached_property
    def _explainer(self) -> Callable:
        from parakh.detection.explaining import Explainer

        return Explainer(self.bundle)

    def check(
        self,
        source: Source,
        *,
        name: str | None = None,
        explain: bool = False,
        progress: Progress = lambda done_s, total_s: None,
        on_segment: OnSegment = lambda segment: None,
    ) -> Result:
        """Judge a path or a binary file. Raises ParakhError if it cannot be analysed."""
        if name is None:
            name = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
        with open_binary(source) as file, open_recording(file) as recording:
            if explain and not file.seekable():
                message = "Explaining reads a recording twice. Give a file, not a pipe."
                raise ParakhError(ErrorCode.BAD_REQUEST, message)
            threads = self._threads if file.seekable() else 1  # a live pipe cannot wait
            findings = self._judge(_reported(recording, progress), threads, on_segment)
            result = self._result(name, findings, recording.conditioner, recording.lost_fraction)
            if recording.truncated:
                result = replace(result, reasons=(*result.reasons, Reason.TRUNCATED))
            if explain and result.score is not None:
                result = replace(result, evidence=self._explainer(file, worst(findings.channels)))
            if recording.has_video and file.seekable():
                result = with_lips(result, file, progress)
        return result

    def check_samples(
        self, samples: ArrayLike, rate_hz: int = SAMPLE_RATE_HZ, *, name: str = ""
    ) -> Result:
        """Judge an array of (samples,) or (samples, channels)."""
        block = _as_block(samples)
        if not len(block):
            raise ParakhError(ErrorCode.EMPTY, "There are no samples.")
        conditioner = Conditioner(rate_hz, block.shape[1])
        blocks = _conditioned([block], conditioner)
        findings = self._judge(blocks, self._threads, lambda segment: None)
        lost_fraction = conditioner.invalid_s / conditioner.duration_s
        return self._result(name, findings, conditioner, lost_fraction)

    def stream(
        self, chunks: Iterable[ArrayLike], rate_hz: int = SAMPLE_RATE_HZ
    ) -> Iterator[Segment]:
        """Yield each segment within about 3 s of its first word. Chunks may be of any length."""
        blocks = map(_as_block, chunks)
        if (first := next(blocks, None)) is not None:
            conditioner = Conditioner(rate_hz, first.shape[1])
            yield from self._judge.segments(_conditioned(chain([first], blocks), conditioner))

    def _result(
        self, name: str, findings: Findings, conditioner: Conditioner, lost_fraction: float
    ) -> Result:
        clipped_fraction = round(conditioner.clipped_fraction, 5)
        result = Result(
            path=name,
            duration_s=round(conditioner.duration_s, 3),
            speech_s=0.0,
            verdict=Verdict.NO_SPEECH,
            reasons=(Reason.DAMAGED,) if lost_fraction else (),
            quality=Quality(None, None, clipped_fraction),
            model=self.info,
        )
        if sum(window.speech_s for window in findings.windows) < LEAST_SPEECH_S:
            return result
        whole, channel = pooled(findings.windows), worst(findings.channels)
        separate = len(findings.channels) > 1
        notes = {
            Reason.CLIPPED: clipped_fraction > CLIPPED_ABOVE,
            Reason.SEPARATE_CHANNELS: separate,
            Reason.TRIAGE: self.triage,
        }
        return replace(
            result,
            speech_s=round(min(whole.speech_s, conditioner.duration_s), 3),
            verdict=Verdict.INCONCLUSIVE if lost_fraction > MOST_LOST else channel.verdict,
            score=channel.score,
            probability_fake=channel.probability_fake,
            segments=tuple(sorted(findings.segments, key=lambda segment: segment.start_s)),
            reasons=(*channel.reasons, *result.reasons, *filter(notes.get, notes)),
            quality=Quality(round(whole.snr_db, 1), round(whole.bandwidth_hz), clipped_fraction),
            channels=tuple(findings.channels) if separate else None,
        )


@cache
def load_detector(
    model: str = "default", triage: bool = False, threads: int | None = None
) -> Detector:
    return Detector(model, triage=triage, threads=threads)


def check(source: Source, *, explain: bool = False) -> Result:
    """Judge one recording with the default model."""
    return load_detector().check(source, explain=explain)


def _reported(recording: Recording, progress: Progress) -> Iterator[Samples]:
    for block in recording.blocks():
        yield block
        progress(recording.conditioner.duration_s, recording.declared_s)


def _as_block(samples: ArrayLike) -> Samples:
    array = np.asarray(samples)
    if array.ndim not in (1, 2) or array.dtype.kind not in "fi" or 0 in array.shape[1:]:
        message = "Samples must be floats or signed integers, as (samples,) or (samples, channels)."
        raise ParakhError(ErrorCode.BAD_REQUEST, message)
    block = (array[:, None] if array.ndim == 1 else array).astype(np.float32, copy=False)
    return block / np.float32(np.iinfo(array.dtype).max) if array.dtype.kind == "i" else block


def _conditioned(blocks: Iterable[Samples], conditioner: Conditioner) -> Iterator[Samples]:
    for block in blocks:
        if block.shape[1] != conditioner.channels:
            raise ParakhError(ErrorCode.BAD_REQUEST, "Every chunk must have the same channels.")
        for start in range(0, len(block), ARRAY_BLOCK):
            yield conditioner.push(block[start : start + ARRAY_BLOCK])
    yield conditioner.flush()
