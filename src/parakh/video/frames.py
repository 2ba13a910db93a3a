"""The picture as a player shows it: upright, with square pixels, 25 times a second."""

import math
from collections.abc import Iterator
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from parakh.audio.decode import picture_stream
from parakh.errors import ErrorCode, ParakhError
from parakh.video.result import FRAME_RATE_HZ
from parakh.watchdog import pulse

Image = NDArray[np.uint8]  # (height, width, RGB)

LONGEST_SIDE_PX = 960  # the face mesh sees 192 pixels, so more would only cost time
MAX_PIXELS = 8192 * 4320
HALF_FRAME_S = 0.5 / FRAME_RATE_HZ


class Picture:
    def __init__(self, container: InputContainer) -> None:
        stream = picture_stream(container)
        if stream is None:
            raise ParakhError(ErrorCode.NO_VIDEO, "The file has no moving picture.")
        if stream.codec_context is None:
            raise ParakhError(ErrorCode.UNSUPPORTED, "The picture is in a codec that is not known.")
        stream.codec_context.thread_count = 1
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        self._container, self._stream = container, stream
        self._reformatter = VideoReformatter()
        self.damaged = False  # final once `images` ends

    def images(self, start_s: float) -> Iterator[Image | None]:
        """The frame nearest to each 40 ms from `start_s` on; None until the picture starts.

        A frame that is nearest twice comes as the same object.
        """
        count = 0
        for from_s, until_s, frame in self._showings():
            image = None
            while (now_s := start_s + count / FRAME_RATE_HZ) <= until_s:
                count += 1
                if image is None and now_s >= from_s:
                    image = self._upright(frame)
                yield image

    def _showings(self) -> Iterator[tuple[float, float, av.VideoFrame]]:
        """Each frame, with the times between which it is the one to take."""
        frames = self._timed_frames()
        if (first := next(frames, None)) is None:
            raise ParakhError(ErrorCode.DAMAGED, "The picture is damaged: none of it decodes.")
        time_s, frame = first
        from_s = time_s - HALF_FRAME_S
        for next_s, next_frame in frames:
            # Halfway to the next, but a frame that is held stays until nearly then.
            until_s = max((time_s + next_s) / 2, next_s - 0.1)
            yield from_s, until_s, frame
            from_s, time_s, frame = until_s, next_s, next_frame
        is_photograph = frame is first[1]
        yield from_s, math.inf if is_photograph else time_s + HALF_FRAME_S, frame

    def _timed_frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        step_s = 1 / float(self._stream.guessed_rate or FRAME_RATE_HZ)
        time_s = -step_s
        for frame in self._decoded():
            time_s = time_s + step_s if frame.time is None else frame.time
            yield time_s, frame

    def _decoded(self) -> Iterator[av.VideoFrame]:
        try:
            for packet in self._container.demux(self._stream):
                pulse()
                try:
                    yield from cast(list[av.VideoFrame], packet.decode())
                except av.FFmpegError:
                    self.damaged = True
        except (av.FFmpegError, IndexError, OSError):
            self.damaged = True

    def _upright(self, frame: av.VideoFrame) -> Image:
        width = frame.width * float(self._stream.sample_aspect_ratio or 1)
        scale = min(LONGEST_SIDE_PX / max(width, frame.height), 1)
        size = max(round(width * scale), 1), max(round(frame.height * scale), 1)
        try:
            rgb = self._reformatter.reformat(frame, *size, "rgb24", threads=1).to_ndarray()
        except av.FFmpegError:
            message = "The picture is in a colour format that is not known."
            raise ParakhError(ErrorCode.UNSUPPORTED, message) from None
        return np.ascontiguousarray(np.rot90(rgb, round(frame.rotation / 90)), np.uint8)
