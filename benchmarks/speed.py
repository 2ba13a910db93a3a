"""Each interface on a short clip, a long recording and many files."""

from collections.abc import Callable, Iterator

from benchmarks.inputs import Input, Inputs
from benchmarks.measure import Row, command, workload

COLD_RUNS = 5
ALL_OF_DEV = 1000
CROPS_A_STEP_S = 54.6


def baseline(inputs: Inputs) -> Iterator[Row]:
    yield workload("baseline", "wav2vec2-base, forward pass alone", inputs.many(20))


def check(inputs: Inputs) -> Iterator[Row]:
    yield command("--help", Input(""), runs=COLD_RUNS)
    yield command("check", inputs.short(), runs=COLD_RUNS)
    yield command("check", inputs.long(minutes=60), "--json")
    yield command("check", inputs.many(ALL_OF_DEV), "--json")


def _warm(name: str, interface: str) -> Callable[[Inputs], Iterator[Row]]:
    def section(inputs: Inputs) -> Iterator[Row]:
        for given in (inputs.short(), inputs.long(minutes=5), inputs.many(50)):
            yield workload(name, interface, given)

    return section


def http(inputs: Inputs) -> Iterator[Row]:
    yield from _warm("http", "HTTP, warm, one client")(inputs)
    yield workload("http_crowd", "HTTP, warm, four clients", inputs.many(200))


def describe(inputs: Inputs) -> Iterator[Row]:
    for given in (inputs.short(), inputs.long(minutes=5), inputs.many(50)):
        yield command("describe", given, "--json")


def report(inputs: Inputs) -> Iterator[Row]:
    for given in (inputs.short(), inputs.long(minutes=5)):
        yield command("report", given, "--out", inputs.scratch / "report.html")


def case(inputs: Inputs) -> Iterator[Row]:
    for count in (5, 500):
        yield command("check", inputs.archive(count), "--csv")
    for count in (5, 100):
        yield command("report", inputs.archive(count), "--out", inputs.scratch / "case.html")


def live(inputs: Inputs) -> Iterator[Row]:
    for given in (inputs.short(), inputs.long(minutes=5)):
        yield workload("live", "`Detector.live`, warm, in 20 ms frames", given)


def calibrate(inputs: Inputs) -> Iterator[Row]:
    for count in (60, 600):
        options = "--false-alarms", 0.1, "--out", inputs.scratch / f"calibrated-{count}"
        yield command("calibrate", inputs.labelled(count), *options)


def sync(inputs: Inputs) -> Iterator[Row]:
    for given in (inputs.videos(1), inputs.long_video(seconds=30), inputs.videos(10)):
        yield command("sync", given, "--json")


def evaluate(inputs: Inputs) -> Iterator[Row]:
    yield command("evaluate", inputs.labelled(200), "--out", inputs.scratch / "evaluation")


def study(inputs: Inputs) -> Iterator[Row]:
    yield command("study", inputs.labelled(100), "--out", inputs.scratch / "study")


def train(inputs: Inputs) -> Iterator[Row]:
    given = Input(
        "60 steps of 32 crops", (60, inputs.data / "corpus/train.csv"), 60 * CROPS_A_STEP_S
    )
    yield workload("training_steps", "Training, with its loader and optimisers", given)


SECTIONS: dict[str, Callable[[Inputs], Iterator[Row]]] = {
    "baseline": baseline,
    "check": check,
    "api": _warm("api", "`parakh.check`, warm"),
    "http": http,
    "describe": describe,
    "report": report,
    "case": case,
    "live": live,
    "calibrate": calibrate,
    "sync": sync,
    "evaluate": evaluate,
    "study": study,
    "train": train,
}
