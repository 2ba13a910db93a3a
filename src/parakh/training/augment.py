"""Random channels for training, drawn alike for real and synthetic speech."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from parakh.audio import Samples
from parakh.audio.degrade import Channel, add_noise

AMBIENCE_CHANCE, AMBIENCE_SNR_DB = 0.2, (10, 40)

# Stages in the order that sound meets them. One gives at most one (effect, chance, low, high).
STAGES: list[list[tuple[str, float, float, float]]] = [
    [("reverb", 0.15, 0.1, 0.6), ("replay", 0.04, 0, 0)],
    [("noise", 0.25, 12, 50)],
    [("eq", 0.6, 2, 10)],
    [("highpass", 0.25, 40, 300)],
    [("denoise", 0.12, 5, 25), ("clip", 0.05, 0.1, 3), ("loss", 0.02, 1, 5)],
    [("lowpass", 0.1, 3400, 7500)],
    [
        ("opus", 0.2, 12, 32),
        ("mulaw", 0.14, 0, 0),
        ("mp3", 0.08, 24, 64),
        ("aac", 0.04, 20, 48),
        ("g722", 0.02, 0, 0),
        ("g723", 0.02, 0, 0),
        ("recompress", 0.01, 2, 3),
    ],
]


def random_channel(ambience: Sequence[Samples], rng: Generator) -> Callable[[Samples], Samples]:
    """The same room, noise and codec for every clip that is passed to it."""
    steps = []
    for stage in STAGES:
        chosen = np.searchsorted(np.cumsum([option[1] for option in stage]), rng.random())
        if chosen < len(stage):
            name, _, low, high = stage[chosen]
            steps.append((name, rng.uniform(low, high)))
    seed = rng.integers(2**32)

    def apply(samples: Samples) -> Samples:
        chance = np.random.default_rng(seed)
        if ambience and chance.random() < AMBIENCE_CHANCE:
            noise = ambience[int(chance.integers(len(ambience)))]
            start = int(chance.integers(max(len(noise) - len(samples), 1)))
            excerpt = noise[start : start + len(samples)]
            samples = add_noise(samples, excerpt, chance.uniform(*AMBIENCE_SNR_DB))
        return Channel(tuple(steps))(samples, chance)

    return apply
