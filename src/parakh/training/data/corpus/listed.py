"""Recordings in public repositories, each named by its git blob in one of the lists beside this."""

import csv
import io
import subprocess
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path

import soundfile
from scipy.io import loadmat

from parakh.audio import SAMPLE_RATE_HZ
from parakh.audio.encode import encode
from parakh.audio.passages import read_mono
from parakh.files import write_bytes
from parakh.lab.clips import Clip
from parakh.lab.spreadsheet import FIELDS

LISTS = Path(__file__).parent
AACHEN_RATE_HZ = 48_000
DEV_CLIP_S = 10

Missing = Callable[[str, int], None]  # hears of each source's absent files


def lay_out_clips(
    listing: Path, clones: Path, out: Path, missing: Missing, first_s: int = 0
) -> Iterator[Clip]:
    """Each file as it is, or else its `first_s` seconds as FLAC."""
    for row, content in _contents(listing, clones, missing):
        if first_s:
            content = encode(read_mono(io.BytesIO(content))[: first_s * SAMPLE_RATE_HZ])
        path = out / "clips" / (row["blob"] + row["suffix"])
        write_bytes(path, content)
        label = "fake" if row["label"] == "partial" else row["label"]
        yield Clip(str(path), label, **{name: row[name] for name in FIELDS[2:]})


def lay_out_acoustics(listing: Path, clones: Path, out: Path, missing: Missing) -> Iterator[Path]:
    """As SPLIT/KIND/SOURCE/FILE, so that each split is a folder for --acoustics."""
    for row, content in _contents(listing, clones, missing):
        folder = out / row["split"] / row["kind"] / row["source"].replace("/", "+")
        path = folder / (row["blob"] + row["suffix"])
        if path.suffix == ".mat":
            path, content = path.with_suffix(".wav"), _aachen_as_wav(content)
        write_bytes(path, content)
        yield path


def _aachen_as_wav(content: bytes) -> bytes:
    wav, response = io.BytesIO(), loadmat(io.BytesIO(content))["h_air"].ravel()
    soundfile.write(wav, response, AACHEN_RATE_HZ, "FLOAT", format="WAV")
    return wav.getvalue()


def _contents(
    listing: Path, clones: Path, missing: Missing
) -> Iterator[tuple[dict[str, str], bytes]]:
    with listing.open(encoding="utf-8", newline="") as file:
        listed = sorted(csv.DictReader(file), key=lambda row: row["source"])
    for source, group in groupby(listed, lambda row: row["source"]):
        rows = {row["blob"]: row for row in group}
        if git_dir := _git_dir(clones, source):
            for blob, content in _blobs(git_dir, list(rows)):
                yield rows.pop(blob), content
        if rows:
            missing(source, len(rows))


def _git_dir(clones: Path, source: str) -> Path | None:
    """The clone at OWNER/NAME or OWNER+NAME, bare or not, directly or one folder down."""
    for folder in (clones / source, clones / source.replace("/", "+")):
        for pattern in ("HEAD", "*/HEAD", "*/.git/HEAD"):
            if head := next(folder.glob(pattern), None):
                return head.parent
    return None


def _blobs(git_dir: Path, blobs: list[str]) -> Iterator[tuple[str, bytes]]:
    command = ["git", f"--git-dir={git_dir}", "cat-file", "--batch"]
    done = subprocess.run(command, input="\n".join(blobs).encode(), capture_output=True)
    answers = io.BytesIO(done.stdout)
    for blob, header in zip(blobs, answers, strict=False):  # a listed name may be abbreviated
        _, kind, *size = header.decode().split()
        if kind == "blob":
            yield blob, answers.read(int(size[0]) + 1)[:-1]
