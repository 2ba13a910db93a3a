"""Recordings that effects draw on: music, noise, and the responses of rooms and devices."""

import zlib
from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.random import Generator

from parakh.audio import SAMPLE_RATE_HZ, Samples
from parakh.audio.decode import open_recording
from parakh.errors import ErrorCode, ParakhError
from parakh.files import find_recordings

LONGEST_S = {"music": 120, "noise": 60, "room": 2, "device": 0.25}  # by kind
MOST_KEPT = 2000  # decoded recordings


@dataclass(frozen=True)
class Acoustics:
    files: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each kind, with its paths

    @classmethod
    def in_folder(cls, folder: Path | None) -> Acoustics:
        """`folder` holds any of music/, noise/, room/ and device/."""
        if folder is None:
            return cls()
        acoustics = cls()
        for kind in LONGEST_S:
            acoustics = acoustics.adding(kind, folder / kind)
        if not acoustics.files:
            message = f"{folder} has no recordings in a folder named {' or '.join(LONGEST_S)}."
            raise ParakhError(ErrorCode.BAD_REQUEST, message)
        return acoustics

    def adding(self, kind: str, folder: Path) -> Acoustics:
        files = dict(self.files)
        if folder.is_dir() and (found := tuple(find_recordings([str(folder.absolute())]))):
            files[kind] = files.get(kind, ()) + found
        return Acoustics(tuple(files.items()))

    @property
    def stamp(self) -> str:
        """Tells one set of recordings from another, wherever they are kept."""
        files = [
            (kind, Path(p).name, Path(p).stat().st_size) for kind, ps in self.files for p in ps
        ]
        return f"acoustics={zlib.crc32(ascii(files).encode()):08x}"

    def has(self, kind: str) -> bool:
        return kind in dict(self.files)

    def draw(self, kind: str, rng: Generator) -> Samples:
        paths = dict(self.files)[kind]
        totals = _running_weights(paths)
        return _read(paths[np.searchsorted(totals, rng.random() * totals[-1])], LONGEST_S[kind])


@cache
def _running_weights(paths: tuple[str, ...]) -> np.ndarray:
    """A large folder counts for less than its size, since its recordings tend to be alike."""
    sizes = Counter(Path(path).parent for path in paths)
    return np.cumsum([sizes[Path(path).parent] ** -0.5 for path in paths])


@lru_cache(MOST_KEPT)
def _read(path: str, longest_s: float) -> Samples:
    """The loudest channel, without the silence around it."""
    blocks, longest = [], round(longest_s * SAMPLE_RATE_HZ)
    try:
        with open_recording(path) as recording:
            for block in recording.blocks():
                blocks.append(block)
                if sum(map(len, blocks)) > longest + SAMPLE_RATE_HZ:
                    break
    except ParakhError as error:
        raise ParakhError(ErrorCode.BAD_REQUEST, f"{path}: {error}") from None
    samples = np.concatenate(blocks)
    samples = samples[:, samples.var(axis=0).argmax()]
    sounding = np.flatnonzero(np.abs(samples) >= 1e-3 * np.abs(samples).max())
    return samples[sounding[0] : sounding[-1] + 1][:longest].copy()
