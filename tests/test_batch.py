"""A crash, a hang or a bug costs one item alone."""

import itertools
import operator
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from parakh import watchdog
from parakh.audio.windows import cut_windows
from parakh.batch import run_each, runner
from parakh.batch.pools import Pool, local_pool
from parakh.errors import ErrorCode, ParakhError
from parakh.lab.channels import PIECE, through

# Workers cannot import test modules, so each item is a call that brings its own code.
STEADY = """
import time, parakh.watchdog
for _ in range(30):
    time.sleep(0.1)
    parakh.watchdog.pulse()
"""
REFUSAL = "from parakh.errors import *; raise ParakhError(ErrorCode.EMPTY, 'The file is empty.')"


def test_each_failure_costs_its_item_alone():
    good = [partial(abs, -number) for number in range(30)]
    crash = partial(os._exit, 9)
    hang = partial(sum, range(10**18))  # holds the interpreter, as a stuck library does
    slow, bug = partial(exec, STEADY, {}), partial(int, "x")
    refused = partial(exec, REFUSAL, {})
    items = [crash, slow, *good[:15], hang, bug, refused, *good[15:]]

    pairs = list(run_each(operator.call, items, workers=2, stall_limit_s=2))

    outcomes = dict(pairs)
    assert len(pairs) == len(outcomes) == len(items)
    assert [outcomes[item] for item in good] == list(range(30))
    assert outcomes[slow] is None
    assert {outcomes[item].code for item in (crash, hang, bug)} == {ErrorCode.CRASHED}
    assert "ValueError" in outcomes[bug].message
    assert isinstance(outcomes[refused], ParakhError)
    assert outcomes[refused].code == ErrorCode.EMPTY


@pytest.mark.parametrize("work", [cut_windows, partial(through, "clean")])
def test_long_work_on_sound_that_is_already_decoded_is_no_hang(work, monkeypatch):
    armings = []
    monkeypatch.setattr(watchdog, "REARM_EVERY_S", -1)
    monkeypatch.setattr(watchdog, "_rearm", lambda: armings.append(None))
    with watchdog.watched(1):
        armings.clear()
        list(work(iter(np.zeros((3, PIECE, 1), np.float32))))
        assert len(armings) == 3


def test_workers_that_are_killed_while_idle_are_replaced():
    with local_pool(1) as pool:
        for _ in range(2):
            worker = psutil.Process(pool.submit(os.getpid).result(300))
            worker.kill()
            os.waitid(os.P_PID, worker.pid, os.WEXITED | os.WNOWAIT)
        last = pool.submit(os.getpid).result(300)
    assert last != worker.pid and not psutil.pid_exists(last)


def test_a_missing_library_stops_the_batch():
    with pytest.raises(ModuleNotFoundError, match="absent"):
        list(run_each(__import__, ["absent", "absent"], workers=1))


def test_items_are_read_only_a_little_ahead():
    numbers = itertools.count()
    outcomes = run_each(abs, numbers, workers=1)
    assert len(list(itertools.islice(outcomes, 50))) == 50
    outcomes.close()
    assert next(numbers) < 80


def test_a_task_hands_back_the_slow_items_that_it_has_no_time_for(monkeypatch):
    clock, tasks = SimpleNamespace(monotonic=lambda: sum(spent_s)), []
    spent_s = []

    def submit(task):
        return threads.submit(lambda: tasks.append([]) or task())

    def job(cost_s):
        spent_s.append(cost_s)
        tasks[-1].append(cost_s)

    costs_s = [0.01] * 100 + [5, 6, 7] + [0.01] * 100
    with ThreadPoolExecutor(1) as threads:
        pool = Pool(submit, lambda: 1, MemoryError, task_s=1, queued_per_worker=1)
        monkeypatch.setattr(runner, "time", clock)
        monkeypatch.setattr(runner, "_open_pool", lambda *_: nullcontext(pool))
        assert [cost_s for cost_s, _ in run_each(job, costs_s)] == costs_s
    assert max(map(len, tasks)) > 50
    assert [task[-1] for task in tasks if max(task) > 1] == [5, 6, 7]


def test_one_item_runs_here_and_none_is_fine():
    assert list(run_each(operator.call, [os.getpid])) == [(os.getpid, os.getpid())]
    assert list(run_each(abs, [])) == []
