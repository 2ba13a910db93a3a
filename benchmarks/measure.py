"""Timing a process from start to exit, or a workload inside one."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace

from benchmarks.inputs import Input

HEADER = """\
| Interface | Input | Wall, s | CPU, s | Largest process, MB | × real time | × baseline |
|---|---|--:|--:|--:|--:|--:|"""
MB_PER_RSS_UNIT = 1e-6 if sys.platform == "darwin" else 1024e-6


@dataclass(frozen=True)
class Row:
    interface: str
    input: Input
    wall_s: float
    cpu_s: float
    peak_mb: float

    @property
    def speed(self) -> float:
        return self.input.audio_s / self.wall_s

    def markdown(self, baseline_speed: float | None) -> str:
        cells = [self.interface, self.input.name, f"{self.wall_s:.2f}", f"{self.cpu_s:.2f}"]
        cells += [f"{self.peak_mb:.0f}", f"{self.speed:.1f}" if self.speed else ""]
        cells.append(f"{self.speed / baseline_speed:.1f}" if self.speed and baseline_speed else "")
        return f"| {' | '.join(cells)} |"


def command(name: str, given: Input, *options: object, runs: int = 1, label: str = "") -> Row:
    """A whole `parakh` process with its workers. Of several runs, the median by wall time."""
    arguments = ["-m", "parakh", name, *given.paths, *options]
    rows = [_run(f"`{name}`{label}", given, arguments)[0] for _ in range(runs)]
    return sorted(rows, key=lambda row: row.wall_s)[runs // 2]


def workload(name: str, interface: str, given: Input) -> Row:
    """A function of `workloads`, which times itself once it is loaded and warm."""
    row, output = _run(interface, given, ["-m", "benchmarks.workloads", name, *given.paths])
    return replace(row, **json.loads(output))


def _run(interface: str, given: Input, arguments: list[object]) -> tuple[Row, str]:
    # A child's peak memory starts at its parent's, so this process loads nothing heavy.
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start_s = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, *map(str, arguments)], stdout=output, stderr=errors
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start_s
        errors.seek(0)
        if status:
            sys.exit(f"{interface} failed on {given.name}:\n{errors.read()}")
        output.seek(0)
        cpu_s, peak_mb = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MB_PER_RSS_UNIT
        return Row(interface, given, wall_s, cpu_s, peak_mb), output.readline()
