"""Ends a worker process whose work has stalled, however long the work legitimately takes.

faulthandler's timer runs in C, so it fires even while a stuck library holds the interpreter.
"""

import faulthandler
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

REARM_EVERY_S = 0.5  # each rearming starts a thread

_lock = threading.Lock()
_limits_s: list[float] = []  # one for each piece of work under watch
_armed_at_s = 0.0
_nowhere: int | None = None


def pulse() -> None:
    """Say that the work is advancing. Long loops over a file's content call this."""
    if _limits_s and time.monotonic() - _armed_at_s > REARM_EVERY_S:
        with _lock:
            _rearm()


@contextmanager
def watched(limit_s: float) -> Iterator[None]:
    """Inside this block, the process exits after `limit_s` without a pulse."""
    with _lock:
        _limits_s.append(limit_s)
        _rearm()
    try:
        yield
    finally:
        with _lock:
            _limits_s.remove(limit_s)
            _rearm()


def _rearm() -> None:
    global _armed_at_s, _nowhere
    if not _limits_s:
        faulthandler.cancel_dump_traceback_later()
        return
    if _nowhere is None:
        _nowhere = os.open(os.devnull, os.O_WRONLY)
    _armed_at_s = time.monotonic()
    faulthandler.dump_traceback_later(max(_limits_s), file=_nowhere, exit=True)
