"""The speech of a corpus, decoded once and kept on disk."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from parakh.audio import Samples, rms
from parakh.audio.activity import FRAME
from parakh.audio.passages import speech_of
from parakh.audio.quality import measure
from parakh.cores import usable_cores
from parakh.files import atomic
from parakh.lab.manifest import Clip
from parakh.training.data.background import BANDS, background_of

HELD_BELOW_BYTES = 5e9  # in memory: a mapped file waits for the disk wherever the cache is cold

Progress = Callable[[Sequence, str], Iterable]


class Speech(NamedTuple):
    clip: Clip
    samples: np.ndarray  # half precision, at unit level
    bandwidth_hz: float
    background: np.ndarray  # the power of each band in its pauses


@dataclass(frozen=True)
class Store:
    speech: list[Speech]
    unusable: list[Clip]

    @property
    def clips(self) -> list[Clip]:
        return [each.clip for each in self.speech]

    def subset(self, keep: Callable[[Clip], bool]) -> Store:
        return Store([each for each in self.speech if keep(each.clip)], [])

    def __add__(self, other: Store) -> Store:
        return Store(self.speech + other.speech, self.unusable + other.unusable)


def digest(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def open_store(clips: Sequence[Clip], cache: Path, track: Progress) -> Store:
    statuses = [Path(clip.path).stat() if Path(clip.path).exists() else None for clip in clips]
    stamps = [status and (status.st_size, status.st_mtime_ns) for status in statuses]
    folder = cache / f"speech-{digest(([clip.path for clip in clips], stamps))}"
    paths = [clip.path for clip in clips]
    return stored(folder, clips, lambda: on_all_cores(speech_of, track(paths, "Decoding")))


def on_all_cores(make: Callable[..., Samples], items: Iterable) -> Iterator[Samples]:
    """What `make` gives for each item, in their order."""
    threads = Parallel(usable_cores(), prefer="threads", return_as="generator")
    return threads(map(delayed(make), items))


def stored(folder: Path, clips: Sequence[Clip], make: Callable[[], Iterable[Samples]]) -> Store:
    """What `folder` holds. If it is not there yet, `make` gives each clip's samples."""
    if not folder.exists():
        with atomic(folder) as scratch:
            scratch.mkdir()
            _write(scratch, make())
    samples = np.asarray(np.memmap(folder / "speech.f16", np.float16, "r"))
    if samples.nbytes < HELD_BELOW_BYTES:
        samples = samples.copy()
    with np.load(folder / "index.npz") as index:
        parts = np.split(samples, index["ends"])[1:-1]
        found = list(
            map(Speech, clips, parts, index["bandwidths_hz"], index["backgrounds"], strict=True)
        )
    return Store(
        [each for each in found if len(each.samples)],
        [each.clip for each in found if not len(each.samples)],
    )


def _write(folder: Path, recordings: Iterable[Samples]) -> None:
    bandwidths_hz, backgrounds = [], []
    with (folder / "speech.f16").open("wb") as file:
        ends = [file.write(bytes(2)) // 2]  # an empty file cannot be mapped
        for samples in recordings:
            usable = len(samples) >= FRAME
            unit = samples / np.float32(rms(samples)) if usable else samples[:0]
            ends.append(ends[-1] + file.write(unit.astype(np.float16).tobytes()) // 2)
            bandwidths_hz.append(measure(unit)[1] if usable else 0)
            backgrounds.append(background_of(unit) if usable else np.zeros(BANDS))
    np.savez(folder / "index.npz", ends=ends, bandwidths_hz=bandwidths_hz, backgrounds=backgrounds)
