"""Random channels for training, drawn alike for real and synthetic speech."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from parakh.audio.degrade import Acoustics, Step, can_apply

# A stage gives at most one of its (effect, chance, low, high).
Stage = list[tuple[str, float, float, float]]

# What is done to the voice alone. Small changes of speed make new voices, and move a vocoder's
# frame rate; large ones are a file saved at the wrong rate.
VOICE: list[Stage] = [
    [
        ("speed", 0.16, 0.88, 1.12),
        ("speed", 0.012, 0.5, 0.88),
        ("speed", 0.024, 1.12, 2.1),
        ("stretch", 0.07, 0.75, 1.55),
        ("tempo", 0.025, 0.8, 1.6),
        ("pitch", 0.02, -4, 4),
    ]
]
ROOM: list[Stage] = [[("reverb", 0.09, 0.1, 0.8), ("room", 0.09, 0, 0)]]
REPLAY_CHANCE = 0.09
REPLAY: list[Stage] = [
    [("speaker", 0.75, 0, 0), ("device", 0.25, 0, 0)],
    [("reverb", 0.35, 0.15, 0.9), ("room", 0.6, 0, 0)],
]
# In the order that sound meets them after the room.
ONWARD: list[Stage] = [
    [("ambience", 0.25, 4, 32), ("noise", 0.12, 8, 45)],
    [("device", 0.08, 0, 0), ("eq", 0.45, 2, 10)],
    [("highpass", 0.2, 40, 300)],
    [("mask", 0.06, 3, 30), ("denoise", 0.04, 5, 25), ("gate", 0.03, 12, 35)],
    [("compress", 0.08, 1.5, 5), ("clip", 0.03, 0.1, 3)],
    [("music", 0.21, 5, 28)],
    [("lowpass", 0.06, 3400, 7500), ("resample", 0.03, 0, 0)],
    [
        ("opus", 0.17, 12, 32),
        ("opus", 0.02, 6, 12),
        ("aac", 0.08, 20, 64),
        ("mp3", 0.06, 24, 64),
        ("mulaw", 0.09, 0, 0),
        ("amr", 0.04, 12.2, 12.2),
        ("amr", 0.04, 4.75, 10.2),
        ("gsm", 0.015, 0, 0),
        ("g722", 0.01, 0, 0),
        ("g723", 0.005, 0, 0),
    ],
    [("opus", 0.025, 16, 32), ("aac", 0.015, 24, 48), ("loss", 0.015, 1, 5)],
    [("noise", 0.25, 45, 80)],  # as of rounding to 16 bits, which fills an empty band
]
STANDS_IN = {"room": ("reverb", 0.4), "ambience": ("noise", 20.0)}  # without the recordings


def draw_steps(stages: Sequence[Stage], acoustics: Acoustics, rng: Generator) -> tuple[Step, ...]:
    steps = []
    for stage in stages:
        chosen = np.searchsorted(np.cumsum([option[1] for option in stage]), rng.random())
        if chosen < len(stage):
            name, _, low, high = stage[chosen]
            if can_apply(name, acoustics):
                steps.append((name, rng.uniform(low, high)))
            elif name in STANDS_IN:
                steps.append(STANDS_IN[name])
    return tuple(steps)
