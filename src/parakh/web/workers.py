"""A process that works on one upload at a time, so that a crash or a hang costs that one alone.

A batch's pool would not serve: it has no line to a running job, for the upload and its progress.
"""

import gc
import io
import itertools
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, BinaryIO

from parakh.batch.checker import Checker
from parakh.batch.worker import WorkerProcess
from parakh.errors import ErrorCode, ParakhError
from parakh.watchdog import watched
from parakh.web.assignment import BLOCK_BYTES, Abandoned, Assignment
from parakh.web.failures import as_failure, log

# PyAV's resamplers are reference cycles that hold buffers, whose size the collector cannot see.
COLLECT_EVERY = 8  # jobs


@dataclass(frozen=True)
class Order:
    """An upload and its client, as the server holds them."""

    request_id: str
    file: BinaryIO
    is_wanted: Callable[[], bool]
    on_event: Callable[[Any], object]


class Worker:
    """The server's end."""

    def __init__(self, checker: Checker, stall_limit_s: float) -> None:
        self._process = WorkerProcess(_serve, checker, stall_limit_s)

    def run[T](self, job: Callable[[Assignment], T], order: Order) -> T:
        """`job` must pickle."""
        size = order.file.seek(0, io.SEEK_END)
        try:
            line = self._process.line()
            line.send((job, order.request_id, size, _block(order.file, 0)))
            while True:
                match line.recv():
                    case "read", start:
                        line.send(_block(order.file, start))
                    case "tell", event:
                        order.on_event(event)
                        line.send(order.is_wanted())
                    case "done", outcome:
                        break
        except BaseException as error:
            self._process.stop()  # it may be in the middle of a question
            if not isinstance(error, EOFError | ConnectionError):
                raise
            if self._process.is_retired:
                raise Abandoned from None
            log.error("Request %s: its worker crashed or hung.", order.request_id)
            message = "Reading this file crashed or hung its worker; it may be damaged."
            raise ParakhError(ErrorCode.CRASHED, message) from None
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def close(self) -> None:
        self._process.stop(for_good=True)


def _block(file: BinaryIO, start: int) -> bytes:
    file.seek(start)
    return file.read(BLOCK_BYTES)


def _serve(line: Connection, checker: Checker, stall_limit_s: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(OSError):  # when memory runs out, Linux is to end a worker and not the server
        Path("/proc/self/oom_score_adj").write_text("1000")
    with suppress(ParakhError):  # each job will say so
        checker.detector(None)
    gc.freeze()  # what is loaded by now stays, so collections need not look at it
    with suppress(EOFError, ConnectionError):  # the server is gone
        for count in itertools.count(1):
            line.send(("done", _outcome(line, stall_limit_s, *line.recv())))
            if count % COLLECT_EVERY == 0:
                gc.collect()


def _outcome(
    line: Connection,
    stall_limit_s: float,
    job: Callable[[Assignment], object],
    request_id: str,
    size: int,
    first_block: bytes,
) -> object:
    # A supervisor may send SIGTERM to the whole group, and what is running is to be finished.
    before = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        with watched(stall_limit_s):
            return job(Assignment(line, size, first_block))
    except Abandoned as abandoned:
        return abandoned
    except Exception as error:
        return as_failure(error, request_id)
    finally:
        signal.signal(signal.SIGTERM, before)
