"""An uploaded recording, from its request to the end of the work on it.

It lies in memory or in a temporary file without a name, which not even a crash leaves behind.
"""

import io
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import BinaryIO, TypeVar, cast

from flask import request
from werkzeug.exceptions import BadRequest, ClientDisconnected

from parakh.web.lanes import extent_of
from parakh.web.service import current_service

T = TypeVar("T")


class Upload:
    def __init__(self) -> None:
        """Takes the file of the current request."""
        parts = request.files.getlist("file")
        if len(parts) != 1:
            raise BadRequest("Send one recording, as the multipart field 'file'.")
        self._part = parts[0]
        self.name = self._part.filename or ""
        self.file = cast(BinaryIO, self._part.stream)
        self.extent = extent_of(self.file)
        self._is_abandoned = request.environ.get("waitress.client_disconnected", lambda: False)

    def submit(self, work: Callable[[], T]) -> Future[T]:
        """Queue `work`, and close the file when it ends."""

        def job() -> T:
            with self.file:
                self.stop_if_abandoned()
                return work()

        future = current_service().lanes.lane_for(self.extent).submit(job)
        self._part.stream = io.BytesIO()  # Flask closes this when the view returns
        return future

    def stop_if_abandoned(self, done_s: float = 0, total_s: float | None = None) -> None:
        """Serves as a progress callback, so that a closed tab frees its place in the queue."""
        if self._is_abandoned():
            raise ClientDisconnected

    def while_wanted(self, blocks: Iterable[T]) -> Iterator[T]:
        for block in blocks:
            self.stop_if_abandoned()
            yield block
