"""Many thousands of clips end to end, and statistics on half a million rows."""

import subprocess
import sys
from collections.abc import Callable, Iterator

from benchmarks.inputs import Input, Inputs
from benchmarks.measure import Row, command, workload


def many_clips(inputs: Inputs) -> Iterator[Row]:
    given, out = inputs.tiny(20_000), inputs.scratch / "results.jsonl"
    yield command("check", given, "--out", out)
    yield command("check", Input(given.name, given.paths), "--out", out, label=", all resumed")


def cluster(inputs: Inputs) -> Iterator[Row]:
    yield command("check", inputs.tiny(5_000), "--json", label=" on local processes")
    start = [sys.executable, "-m", "benchmarks.workloads", "cluster"]
    with subprocess.Popen(start, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as dask:
        address = dask.stdout.readline().strip()
        label = " on Dask; CPU and memory of the client alone"
        yield command("check", inputs.tiny(5_000), "--json", "--scheduler", address, label=label)


def statistics(inputs: Inputs) -> Iterator[Row]:
    rows = inputs.scaled(500_000)
    given = Input(f"{rows:,} random rows", (rows,))
    yield workload("study_statistics", "The study's indicators", given)
    yield workload("evaluation_statistics", "Evaluation's figures", given)


def two_hours(inputs: Inputs) -> Iterator[Row]:
    yield command("check", inputs.long(minutes=120), "--json")


SECTIONS: dict[str, Callable[[Inputs], Iterator[Row]]] = {
    "scale": many_clips,
    "cluster": cluster,
    "statistics": statistics,
    "two-hours": two_hours,
}
