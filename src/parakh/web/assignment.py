"""An upload and its client, as a job in a worker process sees them.

An upload has no name on disk, so the worker asks the server for each block of it. The same line
carries progress to the client, and tells the worker when the client has left.
"""

import io
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection
from typing import Any, BinaryIO, cast

BLOCK_BYTES = 2**18
PROGRESS_EVERY_S = 0.25


class Abandoned(BaseException):
    """The client has left. No handler of a file's faults may catch this."""


class Assignment:
    def __init__(self, line: Connection, size: int, first_block: bytes) -> None:
        self._line, self._asking = line, threading.Lock()
        self._told_at_s = time.monotonic()
        if size == len(first_block):
            self.file: BinaryIO = io.BytesIO(first_block)
        else:
            remote = _RemoteFile(size, lambda start: self._ask("read", start))
            self.file = cast(BinaryIO, io.BufferedReader(remote, BLOCK_BYTES))

    def tell(self, event: object) -> None:
        """Raises Abandoned if nobody is listening, so that a closed tab frees its place."""
        self._told_at_s = time.monotonic()
        if not self._ask("tell", event):
            raise Abandoned

    def progress(self, done_s: float, total_s: float | None) -> None:
        if time.monotonic() - self._told_at_s > PROGRESS_EVERY_S:
            self.tell({"progress": done_s / total_s if total_s and done_s < total_s else None})

    def while_wanted[T](self, blocks: Iterable[T]) -> Iterator[T]:
        for block in blocks:
            if time.monotonic() - self._told_at_s > PROGRESS_EVERY_S:
                self.tell({})
            yield block

    def _ask(self, kind: str, detail: object) -> Any:
        try:
            with self._asking:
                self._line.send((kind, detail))
                return self._line.recv()
        except EOFError, ConnectionError:  # the server is gone, and FFmpeg may be the caller
            os._exit(1)


class _RemoteFile(io.RawIOBase):
    def __init__(self, size: int, block_at: Callable[[int], bytes]) -> None:
        self._size, self._block_at, self._position = size, block_at, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if not 0 <= position < 2**63:
            raise OSError("No such position")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        block = self._block_at(self._position)[: len(buffer)]
        buffer[: len(block)] = block
        self._position += len(block)
        return len(block)
