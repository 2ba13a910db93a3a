"""Work that is timed from inside, each piece in a process of its own."""

import json
import statistics
import sys
import threading
import time
import urllib.request
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from parakh.audio import SAMPLE_RATE_HZ
from parakh.batch.pools import usable_cores

BASELINE = "facebook/wav2vec2-base-960h"
SOURCES = 200
ENOUGH_S = 2  # quick work is repeated for this long


def report_time(work: Callable[[], object]) -> None:
    runs: list[tuple[float, float]] = []
    while sum(wall_s for wall_s, _ in runs) < ENOUGH_S:
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        work()
        runs.append((time.perf_counter() - wall_s, time.process_time() - cpu_s))
    wall_s, cpu_s = statistics.median_low(runs)
    print(json.dumps({"wall_s": wall_s, "cpu_s": cpu_s}))


def report_each(work: Callable[..., object], items: Sequence[object], warm_up: object) -> None:
    work(warm_up)
    report_time(lambda: [work(item) for item in items])


def baseline(*paths: str) -> None:
    import torch
    from transformers import Wav2Vec2Model

    from parakh.audio.passages import read_mono

    torch.set_num_threads(usable_cores())
    network = Wav2Vec2Model.from_pretrained(BASELINE).eval()
    clips = [torch.from_numpy(read_mono(path))[None] for path in paths]
    with torch.inference_mode():
        report_each(network, clips, clips[0])


def api(*paths: str) -> None:
    import parakh

    report_each(parakh.check, paths, paths[0])


def http(*paths: str) -> None:
    from werkzeug.datastructures import FileStorage
    from werkzeug.test import encode_multipart

    from parakh.detection.detector import Detector
    from parakh.web.access import Access
    from parakh.web.server import create_server, url_of
    from parakh.web.service import Service

    server = create_server(Service(Detector(), 200, Access("127.0.0.1", (), None, False)), 0)
    threading.Thread(target=server.run, daemon=True).start()
    url = f"{url_of(server).rstrip('/')}/api/v1/check"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def post(path: str) -> None:
        with Path(path).open("rb") as file:
            boundary, body = encode_multipart({"file": FileStorage(file, "clip")})
        headers = {"Content-Type": f'multipart/form-data; boundary="{boundary}"'}
        with direct.open(urllib.request.Request(url, body, headers)) as response:
            response.read()

    report_each(post, paths, paths[0])


def training_step(windows: str, window_s: str) -> None:
    import torch

    from parakh.training.networks.phase import PhaseNetwork

    torch.set_num_threads(usable_cores())
    network = PhaseNetwork().train()
    optimiser = torch.optim.AdamW(network.parameters())
    waves = torch.randn(int(windows), round(float(window_s) * SAMPLE_RATE_HZ))

    def step(batch: torch.Tensor) -> None:
        network.loss(batch, torch.arange(len(batch)) % 2.0).backward()
        optimiser.step()
        optimiser.zero_grad()

    report_each(step, [waves], waves)


def study_statistics(rows: str) -> None:
    import pandas as pd

    from parakh.descriptors.registry import DESCRIPTORS
    from parakh.lab.study.indicators import find_indicators

    rng, numbers = np.random.default_rng(0), np.arange(int(rows))
    values = rng.standard_normal((len(numbers), len(DESCRIPTORS)), np.float32)
    values[1::2] += rng.normal(0, 0.3, len(DESCRIPTORS))
    table = pd.DataFrame(values, columns=list(DESCRIPTORS), copy=False).assign(
        label=np.where(numbers % 2, "fake", "real"),
        source=rng.integers(SOURCES, size=len(numbers)).astype(str),
        speaker="",
        path=numbers.astype(str),
    )
    report_time(lambda: find_indicators(table))


def evaluation_statistics(rows: str) -> None:
    from parakh.lab.evaluation import Scores, evaluate
    from parakh.lab.manifest import INDIC, Clip

    rng, numbers = np.random.default_rng(0), np.arange(int(rows))
    cells = rng.integers(SOURCES, size=len(numbers)).tolist()
    clips = [
        Clip(str(n), ("real", "fake")[n % 2], INDIC[cell % 4], str(cell % 20), source=str(cell))
        for n, cell in enumerate(cells)
    ]
    scores = rng.normal(numbers % 2 * 2 - 1).round(4)
    report_time(lambda: evaluate(clips, Scores(scores, (scores > 0).astype(np.int8))))


def cluster() -> None:
    """Prints a loopback scheduler's address, and serves until standard input closes."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=usable_cores(),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as local:
        print(local.scheduler_address, flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
