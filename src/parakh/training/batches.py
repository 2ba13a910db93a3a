"""Batches of pairs, a real and a synthetic clip that differ in as little else as can be."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import soxr
from numpy.random import Generator

from parakh.audio import SAMPLE_RATE_HZ, Samples, rms
from parakh.lab.manifest import INDIC, Clip
from parakh.training.augment import random_channel
from parakh.training.store import Store

INDIC_WEIGHT = 2.0
FAMILY_WEIGHTS = {"signal-processing": 0.2}  # easy to learn, and rare in real frauds
SAME_SOURCE_CHANCE = 0.6
SPEED_CHANCE, SPEEDS = 0.15, (0.88, 1.12)  # new voices, and a vocoder's frame rate moved


def clip_weights(clips: Sequence[Clip]) -> np.ndarray:
    """Large sources and generators count for less than their size."""
    cells = Counter((clip.source, clip.generator, clip.label) for clip in clips)
    sources = Counter((clip.source, clip.label) for clip in clips)
    return np.array(
        [
            (INDIC_WEIGHT if clip.language in INDIC else 1)
            * FAMILY_WEIGHTS.get(clip.family, 1)
            / cells[clip.source, clip.generator, clip.label] ** 0.25
            / sources[clip.source, clip.label] ** 0.25
            for clip in clips
        ]
    )


class PairSampler:
    def __init__(self, store: Store, ambience: Sequence[Samples], *, matched: bool = True) -> None:
        """A pair always shares its channel; if `matched`, its source or language too."""
        self._store, self._ambience, self._matched = store, ambience, matched
        weights = clip_weights(store.clips)
        members = defaultdict(list)
        for index, clip in enumerate(store.clips):
            for key in [("all", ""), ("source", clip.source), ("language", clip.language)]:
                members[*key, clip.is_fake].append(index)
        self._pools = {key: (held, weights[held].cumsum()) for key, held in members.items()}

    def batch(
        self, pairs: int, length: int, degraded: float, rng: Generator
    ) -> tuple[Samples, Samples]:
        """Waves of (2 × pairs, length), and 1 for synthetic. A share of them is `degraded`."""
        waves, labels = [], []
        for _ in range(pairs):
            channel = random_channel(self._ambience, rng) if rng.random() < degraded else np.asarray
            speed = rng.uniform(*SPEEDS) if rng.random() < SPEED_CHANCE else 1
            for index in self._pair(rng):
                wave = self._excerpt(index, length, speed, rng)
                waves.append(channel(wave * np.float32(rng.choice([-0.06, 0.06]) / rms(wave))))
                labels.append(self._store.clips[index].is_fake)
        return np.stack(waves), np.array(labels, np.float32)

    def _draw(self, key: tuple[str, str, bool], rng: Generator) -> int:
        indices, totals = self._pools[key]
        return indices[np.searchsorted(totals, rng.random() * totals[-1])]

    def _pair(self, rng: Generator) -> tuple[int, int]:
        first = self._draw(("all", "", bool(rng.integers(2))), rng)
        clip = self._store.clips[first]
        if not self._matched:
            return first, self._draw(("all", "", not clip.is_fake), rng)
        wishes = [("source", clip.source), ("language", clip.language), ("all", "")]
        keys = [(*wish, not clip.is_fake) for wish in wishes[rng.random() > SAME_SOURCE_CHANCE :]]
        return first, self._draw(next(key for key in keys if key in self._pools), rng)

    def _excerpt(self, index: int, length: int, speed: float, rng: Generator) -> Samples:
        clip, speech = self._store.clips[index], self._store.speech[index]
        needed = int(length * speed) + 8
        while len(speech) < needed:  # padding or repeating would itself be a clue
            more = self._draw(("source", clip.source, clip.is_fake), rng)
            speech = np.concatenate([speech, self._store.speech[more][:needed]])
        start = rng.integers(len(speech) - needed + 1)
        wave = speech[start : start + needed].astype(np.float32)
        if speed != 1:
            wave = soxr.resample(wave, SAMPLE_RATE_HZ * speed, SAMPLE_RATE_HZ)
        return wave[:length]
