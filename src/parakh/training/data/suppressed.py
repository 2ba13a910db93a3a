"""Copies of the speech after RNNoise, which is too slow to run for every batch."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from parakh.audio import SAMPLE_RATE_HZ, Samples
from parakh.audio.degrade import Acoustics, Channel
from parakh.training.data.augment import Stage, draw_steps
from parakh.training.data.pairs import Pairs
from parakh.training.data.store import Progress, Store, digest, on_all_cores, stored

SHARE, MOST_COPIES, LONGEST_S = 0.25, 6000, 4
BEFORE: list[Stage] = [
    [("reverb", 0.08, 0.1, 0.5), ("room", 0.05, 0, 0)],
    [("ambience", 0.55, 8, 35), ("noise", 0.25, 12, 40)],
]


def suppressed_copies(store: Store, acoustics: Acoustics, cache: Path, track: Progress) -> Store:
    pairs, rng = Pairs(store), np.random.default_rng(0)
    count = min(int(SHARE * len(store.speech)), MOST_COPIES) // 2 + 1
    chosen = [speech for _ in range(count) for speech in pairs.draw(rng)]
    seeded = list(enumerate(speech.samples for speech in chosen))

    def copies() -> Iterator[Samples]:
        return on_all_cores(partial(_suppressed, acoustics), track(seeded, "Suppressing noise"))

    facts = [(speech.clip.path, len(speech.samples)) for speech in chosen], acoustics
    return stored(cache / f"suppressed-{digest(facts)}", [s.clip for s in chosen], copies)


def _suppressed(acoustics: Acoustics, seeded: tuple[int, np.ndarray]) -> Samples:
    seed, samples = seeded
    rng, longest = np.random.default_rng(seed), LONGEST_S * SAMPLE_RATE_HZ
    start = rng.integers(max(len(samples) - longest, 0) + 1)
    channel = Channel((*draw_steps(BEFORE, acoustics, rng), ("rnnoise", 0)), acoustics)
    return channel(samples[start : start + longest].astype(np.float32), rng)
