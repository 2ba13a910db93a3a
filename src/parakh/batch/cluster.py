"""A Dask cluster as a pool."""

import logging
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from functools import partial
from typing import Any

import distributed

from parakh.batch.pools import Pool, WorkerDiedError
from parakh.errors import ErrorCode, ParakhError

CONNECT_TIMEOUT_S = 10
WORKERS_TIMEOUT_S = 60
TASK_S = 1.0  # Dask spends about 10 ms on a task, whatever it holds
QUEUED_PER_WORKER = 2


@contextmanager
def dask_pool(address: str) -> Iterator[Pool]:
    for name in ("distributed", "distributed.client"):  # they log a lost link with a traceback
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except OSError, ValueError:
        message = f"No Dask scheduler answers at {address}."
        raise ParakhError(ErrorCode.BAD_REQUEST, message) from None
    executor = client.get_executor(pure=False)
    lost = ParakhError(ErrorCode.CRASHED, f"The Dask scheduler at {address} was lost.")

    def ask(call: Callable[[], Any]) -> Any:
        try:
            return call()
        except Exception:  # a broken connection raises many kinds, bare Exception among them
            if client.scheduler_comm is None or client.scheduler_comm.closed():
                raise lost from None
            raise

    def submit(task: Callable[[], Any]) -> Future[Any]:
        return ask(partial(executor.submit, _at_most_once, task, f"parakh-{uuid.uuid4().hex}"))

    def size() -> int:
        return max(sum(ask(client.nthreads).values()), 1)

    try:
        try:
            ask(partial(client.wait_for_workers, 1, timeout=WORKERS_TIMEOUT_S))
        except TimeoutError:
            message = f"The Dask scheduler at {address} has no workers."
            raise ParakhError(ErrorCode.BAD_REQUEST, message) from None
        deaths = WorkerDiedError, distributed.KilledWorker
        yield Pool(submit, size, deaths, TASK_S, QUEUED_PER_WORKER)
    except CancelledError:
        raise lost from None
    finally:
        client.close()


def _at_most_once(task: Callable[[], Any], name: str) -> Any:
    """Dask gives a dead worker's task to three more workers, which a bad file would kill too."""
    started = distributed.Event(name)
    try:
        if started.is_set():
            raise WorkerDiedError
        started.set()
        return task()
    finally:
        started.clear()
