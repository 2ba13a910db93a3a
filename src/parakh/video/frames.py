"""The picture as a player shows it: upright, with square pixels, 25 times a second."""

import math
from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, cast

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from parakh.audio.clock import RESET_S, Anchor
from parakh.audio.media import Media, picture_stream
from parakh.audio.parts import Part
from parakh.errors import ErrorCode, ParakhError
from parakh.video.result import FRAME_RATE_HZ
from parakh.watchdog import pulse

Image = NDArray[np.uint8]  # (height, width, RGB)

LONGEST_SIDE_PX = 960  # the face mesh sees 192 pixels, so more would only cost time
# A decoder holds many frames, so only a file of a size to match may have more than 4K.
PIXELS_OF_4K, PIXELS_OF_8K, PIXELS_PER_BYTE = 4096 * 2304, 8192 * 4352, 4
HALF_FRAME_S = 0.5 / FRAME_RATE_HZ


class _Timed(NamedTuple):
    take: tuple[int, int]  # as in the sound's anchors
    stamp_s: float
    frame: av.VideoFrame
    pixel_aspect: float


class Picture:
    def __init__(self, media: Media) -> None:
        self._media = media
        self._scaler, self._converter = VideoReformatter(), VideoReformatter()
        self._turned: tuple[object, np.ndarray] = (None, np.eye(2))
        self.damaged = False  # final once `images` ends

    def images(self, anchors: Callable[[], Sequence[Anchor]]) -> Iterator[Image | None]:
        """The frame nearest to each 40 ms of the sound; None while there is no picture.

        `anchors` gives the sound's, which is read ahead of the picture. A frame that is nearest
        twice comes as the same object.
        """
        count = 0

        def now() -> tuple[tuple[int, int], float]:
            position_s, known = count / FRAME_RATE_HZ, anchors()
            if not known:  # the sound has no stamps
                return take, position_s
            anchor = known[bisect(known, position_s, key=lambda each: each.position_s) - 1]
            return anchor.take, position_s + anchor.offset_s

        for take, frames in groupby(self._timed_frames(), lambda timed: timed.take):
            for from_s, until_s, timed in _showings(frames):
                image = None
                while (moment := now()) <= (take, until_s):
                    count += 1
                    if image is None and moment >= (take, from_s):
                        image = self._upright(timed)
                    yield image

    def _timed_frames(self) -> Iterator[_Timed]:
        any_decoded = False
        for part, container in self._media.containers():
            if (stream := picture_stream(container)) is None:
                continue
            step_s = 1 / float(stream.guessed_rate or FRAME_RATE_HZ)
            stamp_s: float | None = None
            resets = 0
            for frame in self._decoded(part, container, stream):
                last_s, any_decoded = stamp_s, True
                if (stamp_s := frame.time) is None:
                    stamp_s = 0 if last_s is None else last_s + step_s
                resets += last_s is not None and stamp_s < last_s - RESET_S
                aspect = stream.sample_aspect_ratio or stream.codec_context.sample_aspect_ratio
                yield _Timed((part.start, resets), stamp_s, frame, float(aspect or 1))
        if not any_decoded:
            raise ParakhError(ErrorCode.DAMAGED, "The picture is damaged: none of it decodes.")

    def _decoded(
        self, part: Part, container: InputContainer, stream: av.VideoStream
    ) -> Iterator[av.VideoFrame]:
        if (codec := stream.codec_context) is None:
            raise ParakhError(ErrorCode.UNSUPPORTED, "The picture is in a codec that is not known.")
        most_pixels = min(max(PIXELS_PER_BYTE * part.size, PIXELS_OF_4K), PIXELS_OF_8K)
        _refuse_too_large(codec, most_pixels)
        codec.thread_count = 1
        codec.options = {"max_pixels": str(most_pixels)}  # a header can understate it
        try:
            for packet in container.demux(stream):
                pulse()
                try:
                    yield from cast(list[av.VideoFrame], packet.decode())
                except av.FFmpegError:
                    _refuse_too_large(codec, most_pixels)
                    self.damaged = True
        except av.FFmpegError, IndexError, OSError:
            self.damaged = True

    def _upright(self, timed: _Timed) -> Image:
        frame = timed.frame
        width = frame.width * timed.pixel_aspect
        scale = min(LONGEST_SIDE_PX / max(width, frame.height), 1)
        size = max(round(width * scale), 1), max(round(frame.height * scale), 1)
        try:
            # FFmpeg's quickest code does one of these at a time.
            scaled = (
                self._scaler.reformat(frame, *size, "yuv420p", threads=1) if scale < 1 else frame
            )
            rgb = self._converter.reformat(scaled, *size, "rgb24", threads=1).to_ndarray()
        except av.FFmpegError:
            message = "The picture is in a colour format that is not known."
            raise ParakhError(ErrorCode.UNSUPPORTED, message) from None
        # Reading side data ties a frame into a reference cycle, so it is read only on a change.
        if (orientation := (timed.take, frame.rotation)) != self._turned[0]:
            self._turned = orientation, _display_matrix(frame)
        return _displayed(np.ascontiguousarray(rgb, np.uint8), self._turned[1])


def _showings(frames: Iterator[_Timed]) -> Iterator[tuple[float, float, _Timed]]:
    """Each frame, with the times between which it is the one to take."""
    shown = first = next(frames)
    from_s = shown.stamp_s - HALF_FRAME_S
    for following in frames:
        # Halfway to the next, but a frame that is held stays until nearly then.
        until_s = max((shown.stamp_s + following.stamp_s) / 2, following.stamp_s - 0.1)
        yield from_s, until_s, shown
        from_s, shown = until_s, following
    is_photograph = shown is first
    yield from_s, math.inf if is_photograph else shown.stamp_s + HALF_FRAME_S, shown


def _refuse_too_large(codec: av.VideoCodecContext, most_pixels: int) -> None:
    if codec.width * codec.height > most_pixels:
        message = (
            f"The picture is {codec.width} × {codec.height}; the limit for a file of this size "
            f"is {most_pixels / 1e6:.1f} megapixels."
        )
        raise ParakhError(ErrorCode.UNSUPPORTED, message)


def _display_matrix(frame: av.VideoFrame) -> np.ndarray:
    """What turns and mirrors (x, y), without the scale, which the pixel aspect already holds."""
    try:
        side_data = frame.side_data.get("DISPLAYMATRIX")
    except ValueError:  # PyAV cannot list a frame's side data if one kind is new to it
        side_data = None
    if side_data is None:
        turn = math.radians(frame.rotation)
        return np.array([[math.cos(turn), math.sin(turn)], [-math.sin(turn), math.cos(turn)]])
    matrix = np.frombuffer(bytes(side_data), np.int32).reshape(3, 3)[:2, :2].T.astype(float)
    return matrix / np.linalg.norm(matrix, axis=0) if np.linalg.det(matrix) else np.eye(2)


def _displayed(image: Image, matrix: np.ndarray) -> Image:
    if np.array_equal(matrix, np.eye(2)):
        return image
    size = np.array(image.shape[1::-1])
    new_size = np.maximum(np.round(np.abs(matrix) @ size), 1).astype(int)
    shift = (new_size - 1) / 2 - matrix @ (size - 1) / 2
    return cast(Image, cv2.warpAffine(image, np.c_[matrix, shift], new_size.tolist()))
