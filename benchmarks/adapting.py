"""What fine-tuning on 200 clips does for a generator that the default misses, and what it costs.

python -m benchmarks.adapting REAL_MANIFEST DEV_MANIFEST    (needs Debian's flite)
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from parakh.batch.checker import Checker
from parakh.batch.run import Run
from parakh.lab.cards import RATES, rates_of
from parakh.lab.clips import Clip
from parakh.lab.intervals import Estimate
from parakh.lab.manifest import read_manifest, write_manifest
from parakh.lab.scoring import AS_RECEIVED, score_clips
from parakh.markdown import markdown_table

EACH = 100  # clips to learn from, of each label, and new ones to test on
VOICE = "kal16"  # joined from recorded diphones
SHOWN = [("new", "fakes_caught"), ("new", "fake_called_real")]
SHOWN += [("dev", name) for name in ("eer", "real_called_fake", "fake_called_real")]


def spoken(count: int, folder: Path, rng: np.random.Generator) -> list[Clip]:
    words = re.findall(r"\b[a-z]{2,}\b", (Path(__file__).parents[1] / "README.md").read_text())
    clips = []
    for number in range(count):
        text, path = " ".join(rng.choice(words, 14)), str(folder / f"{number}.wav")
        subprocess.run(["flite", "-voice", VOICE, "-t", text, "-o", path], check=True)
        clips.append(Clip(path, "fake", "en", "flite"))
    return clips


def row(model: str, lists: dict[str, list[Clip]]) -> list[str]:
    rates = {}
    for name, clips in lists.items():
        scores = score_clips(Checker.of(model), clips, (), None, Run()).scores[AS_RECEIVED]
        rates[name] = rates_of(clips, scores)
    return [Path(model).name, *(Estimate(**rates[name][rate]).percent() for name, rate in SHOWN)]


def main(real_manifest: Path, dev_manifest: Path) -> None:
    rng = np.random.default_rng(0)
    real = [clip for clip in read_manifest(real_manifest) if not clip.is_fake]
    with tempfile.TemporaryDirectory() as name:
        fakes, tuned = spoken(2 * EACH, folder := Path(name), rng), str(folder / "tuned")
        own = [real[index] for index in rng.choice(len(real), EACH, replace=False)]
        write_manifest(manifest := folder / "own.csv", own + fakes[:EACH])
        command = ["-m", "parakh", "train", manifest, "--from", "default", "--out", tuned]
        start_s = time.perf_counter()
        subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
        print(f"Fine-tuning took {time.perf_counter() - start_s:.0f} s.\n")
        lists = {"new": fakes[EACH:], "dev": read_manifest(dev_manifest)}
        rows = [row(model, lists) for model in ("default", tuned)]
    header = [f"{name.capitalize()}: {RATES[rate]}" for name, rate in SHOWN]
    print(markdown_table(["Model", *header], rows, figures=len(header)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
