"""Work that is timed from inside, each piece in a process of its own."""

import json
import statistics
import sys
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from parakh.cores import usable_cores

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


def live(path: str) -> None:
    from parakh import Detector
    from parakh.audio import SAMPLE_RATE_HZ
    from parakh.audio.passages import read_mono

    detector, samples, frame = Detector(), read_mono(path), SAMPLE_RATE_HZ // 50

    def call() -> None:
        going = detector.live(SAMPLE_RATE_HZ)
        for start in range(0, len(samples), frame):
            going.push(samples[start : start + frame])
        going.result()

    report_time(call)


def http(*paths: str, clients: int = 1) -> None:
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

    def form(path: str) -> urllib.request.Request:
        with Path(path).open("rb") as file:
            boundary, body = encode_multipart({"file": FileStorage(file, "clip")})
        headers = {"Content-Type": f'multipart/form-data; boundary="{boundary}"'}
        return urllib.request.Request(url, body, headers)

    def post(request: urllib.request.Request) -> None:
        with direct.open(request) as response:
            response.read()

    requests = list(map(form, paths))
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(post, requests[: 2 * clients]))  # starts the workers
        report_time(lambda: list(pool.map(post, requests)))


def http_crowd(*paths: str) -> None:
    http(*paths, clients=4)


def training_steps(steps: str, manifest: str) -> None:
    """The recipe's own loop, with its loader, augmentation and optimisers."""
    import tempfile

    from parakh.audio.degrade import Acoustics
    from parakh.lab.manifest import read_manifest
    from parakh.training.data.sampler import Sampler
    from parakh.training.data.store import open_store
    from parakh.training.recipes.default.fit import Batches, fit_network
    from parakh.training.recipes.default.network import FrameNetwork

    def timed(numbers: Sequence[int], description: str) -> Iterator[int]:
        wall_s, cpu_s = time.perf_counter(), _cpu_s()
        for number in numbers:
            if number == numbers[-1]:  # the last one also validates
                print(
                    json.dumps({"wall_s": time.perf_counter() - wall_s, "cpu_s": _cpu_s() - cpu_s})
                )
            yield number

    with tempfile.TemporaryDirectory() as folder:
        store = open_store(
            read_manifest(Path(manifest))[::20], Path(folder), lambda items, _: items
        )
        batches = Batches(Sampler(store, None, Acoustics()), easing_in=False)
        fit_network(
            FrameNetwork(), batches, batches, int(steps) + 1, Path(folder, "checkpoint.pt"), timed
        )


def _cpu_s() -> float:
    import psutil

    processes = [psutil.Process(), *psutil.Process().children()]
    return sum(sum(process.cpu_times()[:4]) for process in processes)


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
