"""The originals: clips in public repositories, each named by its git blob in originals.csv."""

import csv
import subprocess
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

from parakh.files import write_bytes
from parakh.lab.manifest import COLUMNS, Clip

LISTING = Path(__file__).with_name("originals.csv")


def lay_out(
    clones: Path, out: Path, missing: Callable[[str, int], None], listing: Path = LISTING
) -> Iterator[Clip]:
    """Copy each listed blob out of its clone. `missing` hears of each source's absent clips."""
    with listing.open(encoding="utf-8", newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["source"])
    for source, group in groupby(rows, lambda row: row["source"]):
        git_dir, absent = _git_dir(clones, source), 0
        for row in group:
            path = out / "clips" / (row["blob"] + row["suffix"])
            if path.exists() or (git_dir and _extract(git_dir, row["blob"], path)):
                yield Clip(str(path), **{name: row[name] for name in COLUMNS[1:]})
            else:
                absent += 1
        if absent:
            missing(source, absent)


def _git_dir(clones: Path, source: str) -> Path | None:
    """The clone at OWNER/NAME or OWNER+NAME, bare or not, directly or one folder down."""
    for folder in (clones / source, clones / source.replace("/", "+")):
        for pattern in ("HEAD", "*/HEAD", "*/.git/HEAD"):
            if head := next(folder.glob(pattern), None):
                return head.parent
    return None


def _extract(git_dir: Path, blob: str, path: Path) -> bool:
    command = ["git", f"--git-dir={git_dir}", "cat-file", "blob", blob]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode == 0:
        write_bytes(path, done.stdout)
    return done.returncode == 0
