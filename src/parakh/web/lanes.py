"""Two bounded queues, so that long recordings wait for each other and never for short ones."""

import gc
import itertools
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO, NamedTuple, TypeVar

from werkzeug.exceptions import ServiceUnavailable

from parakh.audio.decode import open_recording
from parakh.batch.pools import usable_cores
from parakh.errors import ParakhError

SHORT_S = 60
SHORT_BYTES = 1_000_000  # for a file that does not declare its length
RETRY_AFTER_S = 5
# PyAV's resamplers are reference cycles that hold buffers, whose size the collector cannot see.
COLLECT_EVERY = 8  # jobs

T = TypeVar("T")


class Extent(NamedTuple):
    is_long: bool
    has_video: bool


def extent_of(file: BinaryIO) -> Extent:
    """From the header alone. A broken file counts as short, since it fails as quickly."""
    try:
        with open_recording(file) as recording:
            declared_s, has_video = recording.declared_s, recording.has_video
    except ParakhError:
        return Extent(is_long=False, has_video=False)
    size = file.seek(0, os.SEEK_END)
    return Extent(declared_s > SHORT_S if declared_s else size > SHORT_BYTES, has_video)


class Lane:
    def __init__(self, workers: int, waiting: int) -> None:
        self.capacity = workers + waiting
        self._places = threading.BoundedSemaphore(self.capacity)
        self._pool = ThreadPoolExecutor(workers, "parakh-web")
        self._started = itertools.count(1)

    def submit(self, job: Callable[[], T]) -> Future[T]:
        if not self._places.acquire(blocking=False):
            message = "The server is busy. Try again shortly."
            raise ServiceUnavailable(message, retry_after=RETRY_AFTER_S)

        def run() -> T:
            try:
                if next(self._started) % COLLECT_EVERY == 0:
                    gc.collect()
                return job()
            finally:  # before the future is done, so that a client's next request finds room
                self._places.release()

        return self._pool.submit(run)

    def close(self) -> None:
        self._pool.shutdown()


class Lanes:
    def __init__(self) -> None:
        cores = usable_cores()
        # At least three, so that a long file with a false header cannot close the short lane.
        self.short = Lane(workers=max(cores, 3), waiting=32)
        self.long = Lane(workers=max(cores // 2, 1), waiting=4)

    @property
    def capacity(self) -> int:
        return self.short.capacity + self.long.capacity

    def lane_for(self, extent: Extent) -> Lane:
        return self.long if extent.is_long or extent.has_video else self.short

    def close(self) -> None:
        self.short.close()
        self.long.close()
