"""Two bounded queues, so that long recordings wait for each other and never for short ones."""

import asyncio
import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from werkzeug.exceptions import ServiceUnavailable

from parakh.batch.checker import Checker
from parakh.batch.runner import STALL_LIMIT_S
from parakh.cores import usable_cores
from parakh.web import jobs
from parakh.web.assignment import Abandoned, Assignment
from parakh.web.failures import RETRY_AFTER_S
from parakh.web.workers import Order, Worker


def busy(message: str = "The server is busy. Try again shortly.") -> ServiceUnavailable:
    return ServiceUnavailable(message, retry_after=RETRY_AFTER_S)


class Lane:
    def __init__(
        self, checker: Checker, workers: int, waiting: int, stall_limit_s: float = STALL_LIMIT_S
    ) -> None:
        self.capacity, self.taken = workers + waiting, 0
        self._workers = [Worker(checker, stall_limit_s) for _ in range(workers)]
        self._idle = list(self._workers)  # a stack, so that a process starts only for a crowd
        self._threads = ThreadPoolExecutor(workers, "parakh-lane")

    def refuse_if_full(self) -> None:
        if self.taken >= self.capacity:
            raise busy()

    async def run[T](self, job: Callable[[Assignment], T], order: Order) -> T:
        self.refuse_if_full()
        self.taken += 1
        try:
            return await asyncio.wrap_future(self._threads.submit(self._run, job, order))
        finally:
            self.taken -= 1

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _run[T](self, job: Callable[[Assignment], T], order: Order) -> T:
        if not order.is_wanted():
            raise Abandoned
        worker = self._idle.pop()
        try:
            return worker.run(job, order)
        finally:
            self._idle.append(worker)


class Lanes:
    def __init__(self, checker: Checker) -> None:
        self._checker, cores = checker, usable_cores()
        # At least three, so that a long file with a false header cannot close the short lane.
        self.short = Lane(checker, workers=max(cores, 3), waiting=32)
        self.long = Lane(checker, workers=max(cores // 2, 1), waiting=4)

    @property
    def capacity(self) -> int:
        return self.short.capacity + self.long.capacity

    async def warm_up(self) -> None:
        nothing = Order("at start-up", io.BytesIO(), lambda: True, lambda event: None)
        await self.short.run(partial(jobs.load, self._checker), nothing)

    async def run[T](
        self,
        job: Callable[[Assignment], T],
        order: Order,
        on_long: Callable[[], object] = lambda: None,
    ) -> T:
        """Even a header can crash a decoder, so it is a short lane's worker that reads it."""
        outcome = await self.short.run(partial(jobs.if_short, job), order)
        if not isinstance(outcome, jobs.Declined):
            return outcome
        self.long.refuse_if_full()
        on_long()
        return await self.long.run(job, order)

    def close(self) -> None:
        self.short.close()
        self.long.close()
