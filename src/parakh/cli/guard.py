"""One file's work in a forked process, so that a crash or a hang ends in an error line.

A batch's workers start afresh, which costs as much as a whole short check. A fork is nearly free.
"""

import gc
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection

from parakh.batch.runner import STALL_LIMIT_S
from parakh.cores import CAN_FORK
from parakh.errors import ErrorCode, ParakhError
from parakh.files import holder_of
from parakh.runtime import onnxruntime
from parakh.watchdog import watched

TIDYING_S = 2  # when interrupted, for a progress bar to give the cursor back


def guarded[Outcome](job: Callable[[str], Outcome], path: str) -> Outcome:
    # CUDA does not survive a fork. A named pipe may pause for long.
    can_fork = CAN_FORK and onnxruntime.get_device() == "CPU"
    if not can_fork or not os.path.isfile(holder_of(path)):  # noqa: PTH113 - never raises
        return job(path)
    gc.freeze()  # or the last search for cycles, at exit, would cost a tenth of a second
    context = get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=_work, args=(job, path, theirs, ours))
    child.start()
    theirs.close()
    try:
        outcome = ours.recv()
    except EOFError, OSError:
        message = "Reading this file crashed or hung the program; it may be damaged."
        outcome = ParakhError(ErrorCode.CRASHED, message)
    except KeyboardInterrupt:
        child.terminate()
        child.join(TIDYING_S)
        raise
    finally:
        child.kill()
        child.join()
        ours.close()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _work(job: Callable[[str], object], path: str, line: Connection, parents: Connection) -> None:
    parents.close()
    # The parent passes on any interruption, whoever was signalled.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _interrupt_once)
    threading.Thread(target=_end_with_parent, args=[line], daemon=True).start()
    with suppress(KeyboardInterrupt), watched(STALL_LIMIT_S):
        try:
            line.send(job(path))
        except Exception as error:
            line.send(error)


def _interrupt_once(number: int, frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _end_with_parent(line: Connection) -> None:
    line.poll(None)  # the parent never writes, so this returns when it is gone
    signal.raise_signal(signal.SIGKILL)
