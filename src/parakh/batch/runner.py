"""Running a job on each item, so that a failure costs that item alone."""

import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain, islice
from queue import SimpleQueue
from typing import Any

from parakh.batch.pools import Pool, local_pool
from parakh.cores import usable_cores
from parakh.errors import ErrorCode, ParakhError
from parakh.watchdog import watched

STALL_LIMIT_S = 120.0
MOST_IN_TASK = 256
RESIZE_EVERY_S = 5.0


def run_each[Item, Outcome](
    job: Callable[[Item], Outcome],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    stall_limit_s: float = STALL_LIMIT_S,
) -> Iterator[tuple[Item, Outcome | ParakhError]]:
    """Yield each item with its outcome as it finishes, reading `items` only a little ahead.

    `job` must pickle, and load what is costly through a cached function. It counts as hung after
    `stall_limit_s` without a `watchdog.pulse`, which every block of sound gives.
    """
    items = iter(items)
    first = list(islice(items, max(workers or usable_cores(), 2)))
    if not first:
        return
    if len(first) == 1 and not scheduler:
        yield first[0], attempt(job, first[0])
        return
    with _open_pool(min(workers or usable_cores(), len(first)), scheduler) as pool:
        task = partial(_run_task, job, stall_limit_s, 2 * pool.task_s)
        suspects: list[Item] = []
        yield from _finishing(pool, task, chain(first, items), suspects)
        # A worker also dies for want of memory, or of a neighbour's file. Alone, the test is fair.
        for item in suspects:
            try:
                [outcome], _ = pickle.loads(pool.submit(partial(task, [item])).result())
            except pool.worker_death:
                message = "Reading this file crashed or hung the program; it may be damaged."
                outcome = ParakhError(ErrorCode.CRASHED, message)
            yield item, outcome


def attempt[Item, Outcome](job: Callable[[Item], Outcome], item: Item) -> Outcome | ParakhError:
    try:
        return job(item)
    except ParakhError as error:
        return error
    except ImportError:
        raise  # every item would fail alike
    except Exception as error:
        message = f"Parakh failed on this file ({type(error).__name__}: {error})."
        return ParakhError(ErrorCode.CRASHED, message)


def _open_pool(workers: int, scheduler: str | None) -> AbstractContextManager[Pool]:
    if not scheduler:
        return local_pool(workers)
    from parakh.batch.cluster import dask_pool

    return dask_pool(scheduler)


def _run_task[Item](
    job: Callable[[Item], object], stall_limit_s: float, budget_s: float, items: Sequence[Item]
) -> bytes:
    """The outcomes of as many items as fit the budget, and the seconds that they took.

    Stopping there keeps a run of long files from falling to one worker. The answer is pickled
    here because Dask would walk through every value in it.
    """
    outcomes, start_s = [], time.monotonic()
    for item in items:
        with watched(stall_limit_s):
            outcomes.append(attempt(job, item))
        if (spent_s := time.monotonic() - start_s) >= budget_s:
            break
    return pickle.dumps((outcomes, spent_s))


def _finishing[Item](
    pool: Pool, task: Callable[[list[Item]], bytes], items: Iterator[Item], suspects: list[Item]
) -> Iterator[tuple[Item, Any]]:
    """Sizes each task by the pace of the last. The items of a task that died go to `suspects`."""
    running: dict[Future[bytes], list[Item]] = {}
    finished: SimpleQueue[Future[bytes]] = SimpleQueue()
    returned: deque[Item] = deque()
    count, resize_at_s = 1, 0.0
    while True:
        if time.monotonic() >= resize_at_s:
            limit = pool.queued_per_worker * pool.size()
            resize_at_s = time.monotonic() + RESIZE_EVERY_S
        while len(running) < limit:
            sent = [returned.popleft() for _ in range(min(count, len(returned)))]
            sent += islice(items, count - len(sent))
            if not sent:
                break
            future = pool.submit(partial(task, sent))
            running[future] = sent
            future.add_done_callback(finished.put)
        if not running:
            return
        future = finished.get()
        sent = running.pop(future)
        try:
            outcomes, spent_s = pickle.loads(future.result())
        except pool.worker_death:
            suspects += sent
            continue
        returned.extendleft(reversed(sent[len(outcomes) :]))
        fitting = int(len(outcomes) * pool.task_s / max(spent_s, 1e-6))
        count = max(min(fitting, 4 * count, MOST_IN_TASK), 1)
        yield from zip(sent, outcomes, strict=False)
