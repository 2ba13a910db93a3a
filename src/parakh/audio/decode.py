"""The one decoding path: any recording to blocks of 16 kHz samples, in bounded memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import BinaryIO, cast

import av
import numpy as np
import soxr
from av.container import InputContainer

from parakh.audio import SAMPLE_RATE_HZ, Samples
from parakh.audio.container import Source, open_binary, open_container
from parakh.audio.lengths import ENDS_EARLY
from parakh.errors import ErrorCode, ParakhError
from parakh.watchdog import pulse

MAX_DURATION_S = 12 * 3600
MAX_CHANNELS = 32
MIN_RATE_HZ, MAX_RATE_HZ = 4_000, 768_000

FILE_BLOCK_S, LIVE_BLOCK_S = 4.0, 0.125
AUDIT_AFTER_S = 300  # past this, a header's length is checked by counting packets
GAP_S = (0.1, 600.0)  # shorter is rounding; longer is a clock reset rather than missing sound
CLIP_LEVEL = 0.99
ABSURD_LEVEL = 1e10  # above even float files scaled as 32-bit integers
# These record their length. For the others FFmpeg estimates it from the bit rate.
EXACT_LENGTH_FORMATS = {"aiff", "flac", "matroska", "mov"}
# In these a gap is sound that failed its checksum. In others it can be a pause that was not sent.
CHECKSUMMED_FORMATS = {"flac", "ogg"}


class Conditioner:
    """Turns blocks at a recording's own rate into finite 16 kHz blocks, and notes their faults."""

    def __init__(self, rate_hz: int, channels: int) -> None:
        if channels > MAX_CHANNELS:
            message = f"The recording has {channels} channels; the limit is {MAX_CHANNELS}."
            raise ParakhError(ErrorCode.UNSUPPORTED, message)
        self.channels = channels
        self.duration_s = 0.0
        self.invalid_s = 0.0
        self._clipped_s = np.zeros(channels)
        self.set_rate(rate_hz)

    def set_rate(self, rate_hz: int) -> None:
        if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
            message = (
                f"The sample rate is {rate_hz} Hz; it must be {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz."
            )
            raise ParakhError(ErrorCode.UNSUPPORTED, message)
        self.rate_hz = rate_hz
        self._resampler = soxr.ResampleStream(rate_hz, SAMPLE_RATE_HZ, self.channels)

    @property
    def clipped_fraction(self) -> float:
        return float(self._clipped_s.max() / self.duration_s) if self.duration_s else 0.0

    def push(self, block: Samples, *, last: bool = False) -> Samples:
        """`block` and the result are (samples, channels)."""
        self.duration_s += len(block) / self.rate_hz
        magnitude = np.abs(block)
        peak = magnitude.max(initial=0)
        if not peak < ABSURD_LEVEL:
            block = self._silence_invalid(block, np.nonzero(~(magnitude < ABSURD_LEVEL))[0])
        elif peak >= CLIP_LEVEL:
            self._clipped_s += np.count_nonzero(magnitude >= CLIP_LEVEL, axis=0) / self.rate_hz
        if self.rate_hz == SAMPLE_RATE_HZ:
            return block
        return self._resampler.resample_chunk(np.ascontiguousarray(block), last)

    def flush(self) -> Samples:
        return self.push(np.zeros((0, self.channels), np.float32), last=True)

    def _silence_invalid(self, block: Samples, invalid_rows: np.ndarray) -> Samples:
        # Zeroing single samples would leave clicks for the detector to judge.
        tenths = np.arange(len(block)) // (self.rate_hz // 10)
        lost = np.isin(tenths, tenths[invalid_rows])
        self.invalid_s += lost.sum() / self.rate_hz
        return np.where(lost[:, None], np.float32(0), block)


class Recording:
    """An open recording. What it says of length and damage is final once `blocks` ends."""

    def __init__(self, file: BinaryIO, container: InputContainer) -> None:
        if not container.streams.audio:
            if container.streams.video:
                raise ParakhError(ErrorCode.NO_SOUND, "The video has no sound track.")
            raise ParakhError(ErrorCode.NO_SOUND, "The file holds no sound.")
        self._file, self._container = file, container
        self._format = container.format.name.split(",")[0]
        self._stream = cast(
            av.AudioStream, container.streams.best("audio") or container.streams.audio[0]
        )
        if self._stream.codec_context is None:
            raise ParakhError(ErrorCode.UNSUPPORTED, "The sound is in a codec that is not known.")
        self._stream.codec_context.thread_count = 1
        self._audited = not file.seekable()
        self._packets = self._bad_packets = 0
        self._skipped_s = 0.0
        self.conditioner: Conditioner
        self.start_s = 0.0  # of the sound, on the clock that it shares with the picture
        self.declared_s = self._declared_s()
        if self.declared_s and self.declared_s > MAX_DURATION_S:
            self._audit_length()

    @property
    def has_video(self) -> bool:
        return picture_stream(self._container) is not None

    @property
    def lost_fraction(self) -> float:
        """The share of what was read that did not decode to valid samples."""
        invalid = self.conditioner.invalid_s / self.conditioner.duration_s
        return invalid + self._bad_packets / max(self._packets, 1)

    @property
    def truncated(self) -> bool:
        name = self._format
        if name in ENDS_EARLY:
            return self._file.seekable() and ENDS_EARLY[name](self._file)
        # An MP3 starts late only if it has a Xing header, which also holds its length.
        exact = name in EXACT_LENGTH_FORMATS or (name == "mp3" and bool(self._stream.start_time))
        shared_with_picture = self._stream.duration is None and self.has_video
        if not exact or not self.declared_s or shared_with_picture:
            return False
        return self.conditioner.duration_s + self.start_s < self.declared_s - 0.3

    def blocks(self, tap: Callable[[Samples, int], None] | None = None) -> Iterator[Samples]:
        """Yield (samples, channels) at 16 kHz. `tap` sees each block and its rate beforehand."""
        started = False
        for block, rate_hz in self._native_blocks():
            pulse()
            if not started:
                self.conditioner, started = Conditioner(rate_hz, block.shape[1]), True
            elif rate_hz != self.conditioner.rate_hz:
                yield self.conditioner.flush()
                self.conditioner.set_rate(rate_hz)
            yield self.conditioner.push(block)
            if tap:
                tap(block, rate_hz)
            if self.conditioner.duration_s > AUDIT_AFTER_S:
                self._audit_length()
            if self._file.seekable():
                _refuse_too_long(self.conditioner.duration_s)
        if not started:
            if self._format == "mov" and not self._file.seekable():
                message = "An MP4 or M4A whose index comes last cannot be piped; give its path."
                raise ParakhError(ErrorCode.UNSUPPORTED, message)
            if self._bad_packets or (self.declared_s and self._format in CHECKSUMMED_FORMATS):
                raise ParakhError(ErrorCode.DAMAGED, "The file is damaged: none of it decodes.")
            raise ParakhError(ErrorCode.EMPTY, "The file has a header but no sound in it.")
        if self.conditioner.invalid_s >= self.conditioner.duration_s * 0.999:
            raise ParakhError(ErrorCode.DAMAGED, "The samples are not numbers (NaN or infinite).")
        yield self.conditioner.flush()

    def _declared_s(self) -> float | None:
        if self._stream.duration and self._stream.time_base:
            return float(self._stream.duration * self._stream.time_base)
        return self._container.duration / av.time_base if self._container.duration else None

    def _audit_length(self) -> None:
        """Refuse an overlong file without decoding it. Headers can be absent or wrong."""
        if self._audited:
            return
        self._audited = True
        position = self._file.tell()
        with open_container(self._file) as container:
            stream = container.streams[self._stream.index]
            tick_s, ticks, expected = float(stream.time_base or 0), 0, None
            try:
                for packet in container.demux(stream):
                    pulse()
                    ticks += packet.duration or 0
                    if packet.pts is not None:
                        gap = 0 if expected is None else packet.pts - expected
                        ticks += gap * _is_gap(gap * tick_s)
                        expected = packet.pts + (packet.duration or 0)
                    _refuse_too_long(ticks * tick_s)
            except (av.FFmpegError, IndexError):
                pass  # decoding will meet the same damage and report it
        self._file.seek(position)

    def _native_blocks(self) -> Iterator[tuple[Samples, int]]:
        block_s = FILE_BLOCK_S if self._file.seekable() else LIVE_BLOCK_S
        layout = None
        for (_, rate_hz, _), frames in groupby(self._gapless_frames(), _frame_form):
            converter = None
            for frame in frames:
                if converter is None:
                    layout = layout or frame.layout
                    Conditioner(rate_hz, layout.nb_channels)  # refuses before memory is spent
                    size = min(int(block_s * rate_hz), 2**20 // layout.nb_channels)
                    converter = av.AudioResampler("flt", layout, frame_size=size, threads=1)
                frame.pts = None
                yield from _converted(converter, frame)
            if converter:
                yield from _converted(converter, None)

    def _gapless_frames(self) -> Iterator[av.AudioFrame]:
        """Frames with silence where sound is missing, so that times stay the file's own."""
        frame = expected_s = None
        for frame in self._frames():
            missing_s, self._skipped_s = self._skipped_s, 0.0
            time_s = expected_s if frame.time is None else frame.time  # not all have a stamp
            if time_s is not None:
                if expected_s is None:
                    self.start_s = time_s - missing_s
                elif _is_gap(time_s - expected_s):
                    missing_s = time_s - expected_s
                    self._bad_packets += self._format in CHECKSUMMED_FORMATS
                expected_s = time_s + frame.samples / frame.sample_rate
            if missing_s:
                yield from _silence(frame, missing_s)
            yield frame
        if frame:
            yield from _silence(frame, self._skipped_s)

    def _skip(self, packet: av.Packet) -> None:
        if bytes(packet)[:3] in (b"ID3", b"TAG"):  # between joined MP3 files
            return
        # Phones code pauses as tiny comfort-noise frames, which FFmpeg's AMR decoders refuse.
        is_pause = self._stream.codec_context.name.startswith("amr") and packet.size <= 7
        self._bad_packets += not is_pause
        self._skipped_s += min(float((packet.duration or 0) * (packet.time_base or 0)), 1.0)

    def _frames(self) -> Iterator[av.AudioFrame]:
        decode = self._stream.codec_context.decode
        try:
            for packet in self._container.demux(self._stream):
                self._packets += 1
                try:
                    yield from (frame for frame in decode(packet) if frame.sample_rate)
                except av.FFmpegError:
                    self._skip(packet)
        except (av.FFmpegError, IndexError):  # IndexError: damage that looks like a new stream
            self._bad_packets += 1
        except OSError as error:
            message = f"The file cannot be read: {error.strerror}."
            raise ParakhError(ErrorCode.UNREADABLE, message) from None


@contextmanager
def open_recording(source: Source) -> Iterator[Recording]:
    with open_binary(source) as file, open_container(file) as container:
        yield Recording(file, container)


def picture_stream(container: InputContainer) -> av.VideoStream | None:
    """The moving picture, if there is one. Cover art is not."""
    cover = av.stream.Disposition.attached_pic
    return next((s for s in container.streams.video if not s.disposition & cover), None)


def _refuse_too_long(duration_s: float) -> None:
    if duration_s > MAX_DURATION_S:
        message = f"The recording is longer than the limit of {MAX_DURATION_S // 3600} hours."
        raise ParakhError(ErrorCode.TOO_LONG, message)


def _is_gap(jump_s: float) -> bool:
    return GAP_S[0] < jump_s < GAP_S[1]


def _frame_form(frame: av.AudioFrame) -> tuple[str, int, av.AudioLayout]:
    return frame.format.name, frame.sample_rate, frame.layout


def _converted(
    converter: av.AudioResampler, frame: av.AudioFrame | None
) -> Iterator[tuple[Samples, int]]:
    try:
        converted = converter.resample(frame)
    except av.FFmpegError:
        raise ParakhError(ErrorCode.DAMAGED, "The file's channel layout is damaged.") from None
    for out in converted:
        yield out.to_ndarray().reshape(out.samples, -1).astype(np.float32, copy=False), out.rate


def _silence(like: av.AudioFrame, duration_s: float) -> Iterator[av.AudioFrame]:
    total = round(duration_s * like.sample_rate)
    for start in range(0, total, 2**14):
        frame = av.AudioFrame(like.format.name, like.layout, min(2**14, total - start))
        frame.sample_rate = like.sample_rate
        fill = b"\x80" if like.format.name.startswith("u8") else b"\0"
        for plane in frame.planes:
            plane.update(fill * plane.buffer_size)
        yield frame
