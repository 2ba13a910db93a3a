"""A real Dask scheduler and two workers, on loopback."""

import operator
import os
import signal
import subprocess
import sys
from functools import partial

import dask
import distributed
import pytest
from recordings import RATE_HZ, encoded, spoken

from parakh.batch import run_each
from parakh.errors import ErrorCode


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=str(tmp_path_factory.mktemp("dask")),
        ) as cluster,
    ):
        yield cluster


def test_losing_a_worker_changes_no_result(cluster, tmp_path, run_parakh):
    for number in range(80):
        (tmp_path / f"{number}.wav").write_bytes(encoded(spoken()[200 * number :][: 2 * RATE_HZ]))
    check = ["check", ".", "--json"]
    command = [sys.executable, "-m", "parakh", *check, "--scheduler", cluster.scheduler_address]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        lines = [process.stdout.readline() for _ in range(10)]
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        lines += process.stdout
    assert process.returncode == 0
    assert sorted(lines) == sorted(run_parakh(*check, cwd=tmp_path).stdout.splitlines(True))
    assert len(lines) == 80


def test_a_file_that_kills_workers_costs_that_file_alone(cluster):
    crash, good = partial(os._exit, 9), [partial(abs, -number) for number in range(20)]
    outcomes = dict(run_each(operator.call, [crash, *good], scheduler=cluster.scheduler_address))
    assert outcomes[crash].code == ErrorCode.CRASHED
    assert [outcomes[item] for item in good] == list(range(20))
