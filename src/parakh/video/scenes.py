"""A video in scenes of about half a minute, so that memory does not grow with its length."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO, cast

from parakh.audio.container import Source, open_binary, open_container
from parakh.audio.decode import Recording, open_recording
from parakh.audio.passages import Passage, cut_passages
from parakh.errors import ErrorCode, ParakhError
from parakh.video.frames import Image, Picture
from parakh.video.sound import frame_count

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


@dataclass(frozen=True)
class Video:
    recording: Recording
    picture: Picture

    def scenes(self) -> Iterator[tuple[Passage, Iterator[Image | None]]]:
        """Each passage of the sound with its frames. Use the frames up before going on."""
        images = None
        for passage in cut_passages(self.recording.blocks()):
            images = images or self.picture.images(self.recording.start_s)
            yield passage, islice(images, frame_count(passage))


@contextmanager
def open_video(source: Source) -> Iterator[Video]:
    with open_binary(source) as file:
        if not file.seekable():
            raise ParakhError(ErrorCode.UNSUPPORTED, "Lip sync needs a file, not a pipe.")
        for_sound, for_picture = (cast(BinaryIO, _Cursor(file)) for _ in range(2))
        with open_recording(for_sound) as recording, open_container(for_picture) as container:
            yield Video(recording, Picture(container))


class _Cursor(io.RawIOBase):
    """A position of its own in a shared file, so that sound and picture are read in step."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._position = file, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._file.seek(self._position)
        self._file.seek(offset, whence)
        self._position = self._file.tell()
        return self._position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        self._file.seek(self._position)
        content = self._file.read(len(view))
        view[: len(content)] = content
        self._position += len(content)
        return len(content)
