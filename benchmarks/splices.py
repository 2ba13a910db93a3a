"""The default model on joined recordings, on long real speech, and on live calls.

python -m benchmarks.splices MANIFEST [RECORDINGS [CALLS [HOURS]]]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from parakh import Detector, Verdict
from parakh.audio import SAMPLE_RATE_HZ, Samples
from parakh.audio.degrade import Acoustics
from parakh.audio.spans import Span
from parakh.batch.run import Run
from parakh.batch.runner import run_each
from parakh.bundles import GRAPH
from parakh.detection.detector import load_detector
from parakh.lab.cards import passage_table
from parakh.lab.channels import CLEAN, through
from parakh.lab.intervals import share
from parakh.lab.manifest import read_manifest
from parakh.lab.measure import judge, splice_rates
from parakh.lab.splices import (
    Cast,
    Scenario,
    cloned_caller,
    compose,
    speech,
    two_people,
    write_splices,
)
from parakh.lab.trials import run_trials

CHANNELS = ("clean", "opus:16", "mulaw")  # in turn
MIXED = (cloned_caller, partial(speech, passage_s=4), partial(speech, passage_s=2))
SYNTHETIC_CALL_S = 30
_casts: dict[Path, Cast] = {}


def first_fake_s(detector: Detector, samples: Samples, channel: str) -> float | None:
    """The seconds of speech after which the running verdict is first `fake`."""
    call = detector.live(SAMPLE_RATE_HZ)
    for piece in through(channel, [samples[:, None]]):
        for start in range(0, len(piece), SAMPLE_RATE_HZ // 2):
            segments = call.push(piece[start : start + SAMPLE_RATE_HZ // 2])
            if segments and (result := call.result()).verdict == Verdict.FAKE:
                return result.speech_s
    return None


def hides_its_fake(detector: Detector, heard: Samples, spans: list[Span]) -> bool:
    """Whether the whole is `real`, though its synthetic part alone is `fake`."""
    bounds = np.array([(span.start_s, span.end_s) for span in spans]) * SAMPLE_RATE_HZ
    part = np.concatenate([heard[start:end] for start, end in bounds.astype(int)])
    verdicts = [detector.check_samples(each, SAMPLE_RATE_HZ).verdict for each in (part, heard)]
    return verdicts == [Verdict.FAKE, Verdict.REAL]


def one(manifest: Path, kind: str, number: int) -> float | bool | None:
    if manifest not in _casts:
        _casts[manifest] = Cast.of(read_manifest(manifest))
    cast, rng, detector = _casts[manifest], np.random.default_rng(number), load_detector(threads=1)
    channel = CHANNELS[number % len(CHANNELS)]

    def heard(scenario: Scenario) -> tuple[Samples, list[Span]]:
        samples, splice = compose(scenario, cast, rng)
        return np.concatenate(list(through(channel, [samples[:, None]]))), splice.spans

    if kind == "hour":
        samples, _ = heard(partial(speech, length_s=3600))
        return detector.check_samples(samples, SAMPLE_RATE_HZ).verdict == Verdict.FAKE
    if kind == "part":
        return hides_its_fake(detector, *heard(MIXED[number // len(CHANNELS) % len(MIXED)]))
    if kind == "real":
        return first_fake_s(
            detector, compose(partial(two_people, length_s=600), cast, rng)[0], channel
        )
    machine = cast.machines[rng.integers(len(cast.machines))]
    return first_fake_s(detector, machine.speaking(rng)(SYNTHETIC_CALL_S).samples, channel)


def joined_table(manifest: Path, count: int) -> str:
    bundle = load_detector().bundle
    with tempfile.TemporaryDirectory() as folder:
        splices = write_splices(read_manifest(manifest), count, "", Path(folder))
        wanted = dict.fromkeys(splices, (CLEAN,))
        trials = run_trials(bundle.folder / GRAPH, wanted, Acoustics(), None, Run())
    return passage_table(splice_rates([(t, judge(t, bundle.config)) for t in trials], splices))


def main(manifest: Path, recordings: int = 200, calls: int = 200, hours: int = 30) -> None:
    def outcomes(kind: str, count: int) -> list:
        found = [outcome for _, outcome in run_each(partial(one, manifest, kind), range(count))]
        if failure := next((each for each in found if isinstance(each, Exception)), None):
            raise failure
        return found

    def rate(flags: list) -> str:
        estimate = share([bool(flag) for flag in flags], np.arange(len(flags)))
        return estimate.percent() if estimate else "not run"

    if recordings:
        print(joined_table(manifest, recordings), end="\n\n", flush=True)
    print(f"Called real, though the synthetic part alone is fake: {rate(outcomes('part', calls))}")
    print(f"Ten-minute real calls that ever show fake: {rate(outcomes('real', calls))}")
    times_s = outcomes("synthetic", calls)
    median_s = np.median([time_s or np.inf for time_s in times_s])
    print(f"Synthetic calls that show fake within {SYNTHETIC_CALL_S} s: {rate(times_s)}")
    print(f"Median speech until they do, counting those that never do: {median_s:.1f} s")
    print(f"Real hours called fake: {rate(outcomes('hour', hours))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
