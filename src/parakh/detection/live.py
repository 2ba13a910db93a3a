"""A call that is judged while it goes on."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from parakh.audio import Samples
from parakh.audio.arrays import ARRAY_BLOCK, as_block, as_rate_hz
from parakh.audio.conditioning import Conditioner
from parakh.audio.headerless import HeaderlessDecoder
from parakh.audio.windows import Window, WindowCutter
from parakh.detection.result import Result, Segment
from parakh.detection.tracks import JudgedTrack, conclude
from parakh.detection.verdicts import Timeline
from parakh.errors import ErrorCode, ParakhError

if TYPE_CHECKING:
    from parakh.detection.detector import Detector

GATHER_S = 0.2  # a run of the VAD costs nearly as much for 20 ms as for this


class LiveCall:
    """Takes a call's sound as it arrives. Use each call from one thread at a time."""

    def __init__(
        self, detector: "Detector", rate_hz: int, encoding: str | None = None, channels: int = 1
    ) -> None:
        """With an `encoding` (s16le, mulaw or alaw) it takes bytes; without one, arrays."""
        if not (judge := detector.judge).live_settings:
            raise _wrong(f"The model {detector.info.name} judges whole files, not live calls.")
        if channels < 1:
            raise _wrong("A call has at least one channel.")
        self._detector, self._scorer, rate_hz = detector, judge.scorer, as_rate_hz(rate_hz)
        self._conditioner = Conditioner(rate_hz, channels)
        self._decoder = None if encoding is None else HeaderlessDecoder(encoding, rate_hz, channels)
        self._cutter, self._timeline = WindowCutter(channels), Timeline(*judge.live_settings)
        # The sound is gathered as bytes in either case, which also frees the caller's buffer.
        frame_bytes = self._decoder.frame_bytes if self._decoder else 4 * channels
        self._enough_bytes = int(GATHER_S * rate_hz) * frame_bytes
        self._gathered = bytearray()
        self._finished = False

    @property
    def has_sound(self) -> bool:
        return bool(self._gathered or self._conditioner.duration_s)

    def push(self, sound: ArrayLike | bytes | bytearray | memoryview) -> list[Segment]:
        """The segments that this sound completes. It may be of any length."""
        if self._finished:
            raise _wrong("The call is finished.")
        is_bytes = isinstance(sound, bytes | bytearray | memoryview)
        if is_bytes != bool(self._decoder):
            raise _wrong("A call takes bytes if it was given an encoding, and arrays if not.")
        self._gathered += bytes(sound) if is_bytes else self._floats(sound)  # type: ignore[arg-type]
        return self._hear_gathered() if len(self._gathered) >= self._enough_bytes else []

    def finish(self) -> list[Segment]:
        """The last segments. After this, `result` is that of the same sound as an array."""
        if self._finished:
            return []
        self._finished = True
        segments = self._hear_gathered()
        if not self._conditioner.duration_s:
            raise ParakhError(ErrorCode.EMPTY, "There are no samples.")
        last = self._cutter.push(self._conditioner.flush()) + self._cutter.finish()
        return segments + self._judge(last)

    def result(self) -> Result:
        """The result so far. Until the call is finished, `fake` needs stronger evidence."""
        findings = self._timeline.conclude(running=not self._finished)
        track = JudgedTrack.of_samples(findings, self._conditioner)
        return conclude("", [track], self._detector.info, self._detector.triage)

    def _floats(self, samples: ArrayLike) -> bytes:
        block = as_block(samples)
        if block.shape[1] != self._conditioner.channels:
            raise _wrong("Every chunk must have the same channels as the call.")
        return block.tobytes()

    def _hear_gathered(self) -> list[Segment]:
        samples, segments = self._take_gathered(), []
        for start in range(0, len(samples), ARRAY_BLOCK):
            block = self._conditioner.push(samples[start : start + ARRAY_BLOCK])
            segments += self._judge(self._cutter.push(block))
        return segments

    def _take_gathered(self) -> Samples:
        gathered, self._gathered = self._gathered, bytearray()
        if self._decoder:
            return self._decoder.decode(bytes(gathered))
        return np.frombuffer(gathered, np.float32).reshape(-1, self._conditioner.channels)

    def _judge(self, windows: list[Window]) -> list[Segment]:
        return [self._timeline.add(self._scorer(window)) for window in windows]


def _wrong(message: str) -> ParakhError:
    return ParakhError(ErrorCode.BAD_REQUEST, message)
