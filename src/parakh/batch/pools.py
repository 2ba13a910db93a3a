"""Where jobs run, and the pool of local processes."""

import os
import pickle
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from parakh.batch.worker import WorkerProcess


@dataclass(frozen=True)
class Pool:
    submit: Callable[[Callable[[], Any]], Future[Any]]
    size: Callable[[], int]  # jobs that can run at once; a cluster grows and shrinks
    worker_death: type[Exception] | tuple[type[Exception], ...]
    task_s: float = 0.0  # the work that makes a task worth sending; 0 sends each item alone
    queued_per_worker: int = 8


class WorkerDiedError(Exception):
    """The worker that began this task did not finish it."""


@contextmanager
def local_pool(count: int) -> Iterator[Pool]:
    """Each worker has a pipe of its own, so its death fails its own task and no other.

    The standard pools and Pebble share one queue, and a killed worker can break them for good.
    """
    workers = [WorkerProcess(_serve) for _ in range(count)]
    idle: SimpleQueue[WorkerProcess] = SimpleQueue()

    def run(task: Callable[[], Any]) -> Any:
        worker = idle.get()
        try:
            line = worker.line()
            line.send(task)
            value, error = line.recv()
        except EOFError, OSError:
            worker.stop()
            raise WorkerDiedError from None
        finally:
            idle.put(worker)
        if error:
            raise error
        return value

    threads = ThreadPoolExecutor(count)
    try:
        for worker in workers:
            worker.line()
            idle.put(worker)
        yield Pool(lambda task: threads.submit(run, task), lambda: count, WorkerDiedError)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.stop(for_good=True)
        threads.shutdown()


def _serve(line: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    with suppress(EOFError, OSError):  # the parent is gone
        while task := line.recv_bytes():
            try:
                answer = pickle.dumps((pickle.loads(task)(), None))
            except Exception as error:
                answer = pickle.dumps((None, error))
            line.send_bytes(answer)
