"""Whole recordings through simulated channels, with every side of a call kept.

A channel here is a simulated path, such as a codec. A column of samples is a side.
"""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from copy import deepcopy
from itertools import chain, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from parakh.audio import SAMPLE_RATE_HZ, Samples
from parakh.audio.decode import open_recording
from parakh.errors import ParakhError
from parakh.watchdog import pulse

if TYPE_CHECKING:
    from parakh.audio.degrade import Acoustics, Channel

CLEAN = "clean"
# What people forward. A model is calibrated and measured on these.
FIELD_CHANNELS = (
    CLEAN,
    "opus:16",
    "mulaw",
    "amr:12.2",
    "amr:4.75",
    "music:10..20+aac:64",
    "ambience:10..20+opus:24",
    "noise:20..30+rnnoise+opus:24",
    "stretch:1.25+aac:64",
    "device+room+opus:24",
    "replay",
    "speed:2",
)
PIECE = 32 * SAMPLE_RATE_HZ  # so that memory does not grow with a recording's length


def parse_channels(text: str, acoustics: Acoustics | None = None) -> tuple[str, ...]:
    """The channels of a list with commas between, each once. A misspelt one is refused."""
    names = tuple(dict.fromkeys(filter(None, "".join(text.lower().split()).split(","))))
    for name in names:
        _effects(name, acoustics)
    return names


def every_side(path: str | Path) -> Iterator[Samples]:
    """Blocks that hold the sides of all of a file's sound tracks, in their order."""
    with ExitStack() as files:
        recording = files.enter_context(open_recording(path))
        tracks, silences = [], []
        several = len(recording.tracks) > 1 and recording.media.seekable
        for number in range(len(recording.tracks) if several else 0):
            # Opened afresh, so that the tracks can be read in step.
            pieces = _pieces(files.enter_context(open_recording(path)).tracks[number].blocks(), 1)
            with suppress(ParakhError, StopIteration):  # one bad track must not hide the others
                first = next(pieces)
                tracks.append(chain([first], pieces))
                silences.append(first[:0])
        if not tracks:
            yield from recording.blocks()
        for row in zip_longest(*tracks):
            yield _side_by_side([s if p is None else p for p, s in zip(row, silences, strict=True)])


def through(
    channel: str,
    blocks: Iterable[Samples],
    rng: Generator | None = None,
    acoustics: Acoustics | None = None,
) -> Iterator[Samples]:
    """From blocks of (samples, sides) to the same. Without `rng`, the audio seeds chance."""
    effects = _effects(channel, acoustics)
    for piece in _pieces(blocks):
        pulse()
        own = rng or np.random.default_rng(zlib.crc32(piece[: SAMPLE_RATE_HZ // 2].tobytes()))
        # Every side gets the same draws, so that copies of one voice stay copies.
        draws = [own, *(deepcopy(own) for _ in range(1, piece.shape[1]))]
        sides = map(effects, np.ascontiguousarray(piece.T), draws, strict=True)
        yield _side_by_side([side[:, None] for side in sides])


def _side_by_side(blocks: list[Samples]) -> Samples:
    longest = max(map(len, blocks))
    return np.hstack([np.pad(block, ((0, longest - len(block)), (0, 0))) for block in blocks])


def _effects(channel: str, acoustics: Acoustics | None) -> Channel:
    from parakh.audio.degrade import Channel  # SciPy takes a second to load in every worker

    return Channel.parse(channel, acoustics)


def _pieces(blocks: Iterable[Samples], last: float = 1.5) -> Iterator[Samples]:
    """Each of PIECE samples, and the last up to `last` times as long."""
    held: list[Samples] = []
    for block in blocks:
        held.append(block)
        while sum(map(len, held)) >= last * PIECE:
            samples = np.concatenate(held)
            held = [samples[PIECE:]]
            yield samples[:PIECE]
    if sum(map(len, held)):
        yield np.concatenate(held)
