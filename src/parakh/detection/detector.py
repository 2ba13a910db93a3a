"""The public way in: a file, an array or a live stream goes in, and a result comes out."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain
from pkgutil import resolve_name
from typing import TYPE_CHECKING, BinaryIO, cast

import numpy as np
from numpy.typing import ArrayLike

from parakh.audio import Samples
from parakh.audio.arrays import ARRAY_BLOCK, as_block, as_rate_hz
from parakh.audio.container import Source, open_binary
from parakh.audio.decode import Conditioner, Recording, open_recording
from parakh.audio.spans import Span, within
from parakh.audio.track import Track
from parakh.bundles import ModelInfo, load_bundle
from parakh.cores import usable_cores
from parakh.detection.declarations import with_provenance
from parakh.detection.judges import OnSegment
from parakh.detection.lips import with_lips
from parakh.detection.live import LiveCall
from parakh.detection.result import Passage, Reason, Result, Segment, Verdict
from parakh.detection.tracks import (
    JudgedTrack,
    as_excerpt,
    conclude,
    deciding_channels,
    judge_track,
    with_unheard,
)
from parakh.detection.verdicts import worst
from parakh.errors import ErrorCode, ParakhError
from parakh.provenance.reading import DigestedPipe, read_file

if TYPE_CHECKING:
    from parakh.descriptors.evidence import Evidence

__all__ = [
    "Detector",
    "LiveCall",
    "ParakhError",
    "Passage",
    "Reason",
    "Result",
    "Segment",
    "Verdict",
    "check",
]

TRACK_FAULTS = (ErrorCode.DAMAGED, ErrorCode.EMPTY, ErrorCode.UNSUPPORTED)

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
        self.judge = resolve_name(JUDGES[self.bundle.kind])(self.bundle, triage)
        self._threads = threads or usable_cores()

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
        start_s: float | None = None,
        end_s: float | None = None,
        progress: Progress = lambda done_s, total_s: None,
        on_segment: OnSegment = lambda segment: None,
    ) -> Result:
        """Judge a path or a binary file. Raises ParakhError if it cannot be analysed."""
        span = Span.chosen(start_s, end_s)
        if name is None:
            name = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
        with open_binary(source) as opened:
            file = opened if opened.seekable() else cast(BinaryIO, DigestedPipe(opened))
            result = self._check_sound(file, name, span, explain, progress, on_segment)
            info, provenance = read_file(file)
        return with_provenance(replace(result, file=info), provenance)

    def check_samples(
        self,
        samples: ArrayLike,
        rate_hz: int,
        *,
        name: str = "",
        start_s: float | None = None,
        end_s: float | None = None,
    ) -> Result:
        """Judge an array of (samples,) or (samples, channels), sampled at `rate_hz`."""
        block, span = as_block(samples), Span.chosen(start_s, end_s)
        if not len(block):
            raise ParakhError(ErrorCode.EMPTY, "There are no samples.")
        conditioner = Conditioner(as_rate_hz(rate_hz), block.shape[1])
        findings = judge_track(
            lambda blocks, on_segment: self.judge(blocks, self._threads, on_segment),
            iter([_conditioned(block, conditioner)]),
            0,
            span,
            lambda segment: None,
        )
        track = JudgedTrack.of_samples(findings, conditioner)
        return as_excerpt(conclude(name, [track], self.info, self.triage), span)

    def live(self, rate_hz: int, encoding: str | None = None, channels: int = 1) -> LiveCall:
        """A call to push sound into: bytes of that `encoding`, or arrays if there is none."""
        return LiveCall(self, rate_hz, encoding, channels)

    def stream(
        self, chunks: Iterable[ArrayLike | bytes], rate_hz: int, encoding: str | None = None
    ) -> Iterator[Segment]:
        """Yield each segment within about 3 s of its first word. Chunks may be of any length."""
        chunks = iter(chunks)
        if (first := next(chunks, None)) is None:
            return
        if not self.judge.live_settings:  # the reference model answers once, for the whole
            whole = np.concatenate([as_block(chunk) for chunk in (first, *chunks)])
            yield from self.check_samples(whole, rate_hz).segments
            return
        call = self.live(rate_hz, encoding, 1 if encoding else as_block(first).shape[1])
        for chunk in chain([first], chunks):
            yield from call.push(chunk)
        if call.has_sound:
            yield from call.finish()

    def _check_sound(
        self,
        file: BinaryIO,
        name: str,
        span: Span,
        explain: bool,
        progress: Progress,
        on_segment: OnSegment,
    ) -> Result:
        with open_recording(file) as recording:
            if explain and not file.seekable():
                message = "Explaining reads a recording twice. Give a file, not a pipe."
                raise ParakhError(ErrorCode.BAD_REQUEST, message)
            tracks, lost_fraction = self._judge_tracks(recording, span, progress, on_segment)
            result = as_excerpt(conclude(name, tracks, self.info, self.triage), span)
            result = with_unheard(result, lost_fraction, recording.media.unread_bytes)
            if recording.truncated:
                result = replace(result, reasons=(*result.reasons, Reason.TRUNCATED))
            if explain and result.score is not None:
                result = replace(result, evidence=self._explain(recording, tracks, span))
            if recording.has_video and file.seekable():
                result = with_lips(result, file, span, progress)
        return result

    def _judge_tracks(
        self, recording: Recording, span: Span, progress: Progress, on_segment: OnSegment
    ) -> tuple[list[JudgedTrack], float]:
        """The tracks that decode, and the largest share that any track lost."""
        threads = self._threads if recording.media.seekable else 1  # a live pipe cannot wait
        judged: list[JudgedTrack] = []
        errors: list[ParakhError] = []
        for track in recording.tracks:
            first_channel = sum(each.conditioner.channels for each in judged)
            try:
                findings = judge_track(
                    lambda blocks, on_segment: self.judge(blocks, threads, on_segment),
                    _reported(recording, track, progress),
                    first_channel,
                    span,
                    on_segment,
                )
            except ParakhError as error:
                if error.code not in TRACK_FAULTS:
                    raise
                errors.append(error)
                continue
            lost = track.lost_fraction
            judged.append(
                JudgedTrack(findings, track.conditioner, lost, track.number, first_channel)
            )
        failures = [error for error in errors if error.code != ErrorCode.EMPTY]
        if not judged:
            raise (failures or errors)[0]
        return judged, 1.0 if failures else max(each.lost_fraction for each in judged)

    def _explain(self, recording: Recording, tracks: list[JudgedTrack], span: Span) -> Evidence:
        """Where only a part is suspect, that part is described."""
        judged = worst(deciding_channels(tracks))
        track = next(each for each in reversed(tracks) if each.first_channel <= judged.channel)
        spans = [span]
        if {Reason.PARTLY_SYNTHETIC, Reason.SUSPECT_PASSAGE} & set(judged.reasons):
            passages = (p for p in track.findings.passages if p.channel == judged.channel)
            spans = [Span(p.start_s, p.end_s) for p in passages] or spans
        blocks = within(chain.from_iterable(recording.tracks[track.number].stretches()), spans)
        return self._explainer(blocks, judged.channel - track.first_channel, judged)


@cache
def load_detector(
    model: str = "default", triage: bool = False, threads: int | None = None
) -> Detector:
    return Detector(model, triage=triage, threads=threads)


def check(
    source: Source,
    *,
    explain: bool = False,
    start_s: float | None = None,
    end_s: float | None = None,
) -> Result:
    """Judge one recording with the default model."""
    return load_detector().check(source, explain=explain, start_s=start_s, end_s=end_s)


def _reported(
    recording: Recording, track: Track, progress: Progress
) -> Iterator[Iterator[Samples]]:
    total_s, tracks = recording.declared_s, recording.tracks
    before_s = (total_s or 0) * tracks.index(track)

    def reported(stretch: Iterator[Samples]) -> Iterator[Samples]:
        for block in stretch:
            yield block
            progress((before_s + track.conditioner.duration_s) / len(tracks), total_s)

    return map(reported, track.stretches())


def _conditioned(block: Samples, conditioner: Conditioner) -> Iterator[Samples]:
    for start in range(0, len(block), ARRAY_BLOCK):
        yield conditioner.push(block[start : start + ARRAY_BLOCK])
    yield conditioner.flush()
