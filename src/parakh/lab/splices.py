"""Calls and speeches put together from labelled clips, with the synthetic passages known."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from parakh.audio import SAMPLE_RATE_HZ, Samples, rms
from parakh.audio.activity import FRAME
from parakh.audio.encode import encode
from parakh.audio.passages import speech_of
from parakh.audio.spans import Span
from parakh.detection.result import Passage
from parakh.files import write_bytes
from parakh.lab.clips import Clip

LEVEL, LEVEL_SPREAD_DB = 0.05, 4
TURN_S, PAUSE_S = (2, 6), (0.1, 0.6)
CALL_S, MINUTE_S = 30, 60
LEAST_VOICE_S, LEAST_HOST_S = 4, 30  # a voice with less would be mostly repetition


class Part(NamedTuple):
    samples: Samples
    clips: frozenset[Clip] = frozenset()  # that are heard in it


class Splice(NamedTuple):
    spans: list[Span]  # that are synthetic
    clips: frozenset[Clip]


@dataclass(frozen=True)
class Voice:
    """One speaker or generator of one source, or all the real speech of a source."""

    group: str
    speech: dict[Clip, Samples]

    @property
    def length_s(self) -> float:
        return sum(map(len, self.speech.values())) / SAMPLE_RATE_HZ

    def speaking(self, rng: Generator) -> Callable[[float], Part]:
        """Gives so many seconds at each call, going on from where it stopped."""
        level = LEVEL * 10 ** (rng.uniform(-LEVEL_SPREAD_DB, LEVEL_SPREAD_DB) / 20)
        clips = list(self.speech)
        clips = [clips[index] for index in rng.permutation(len(clips))]
        pieces = [self.speech[clip] for clip in clips]
        samples = np.concatenate([piece * np.float32(level / rms(piece)) for piece in pieces])
        ends, said = np.cumsum([len(piece) for piece in pieces]), 0

        def say(seconds: float) -> Part:
            nonlocal said
            start, said = said, said + round(seconds * SAMPLE_RATE_HZ)
            places = np.arange(start, said) % len(samples)
            heard = np.unique(np.searchsorted(ends, places[::FRAME], side="right"))
            return Part(samples[places], frozenset(clips[index] for index in heard))

        return say


@dataclass(frozen=True)
class Cast:
    people: list[Voice]
    machines: list[Voice]
    hosts: list[Voice]  # with enough real speech for a long recording

    @classmethod
    def of(cls, clips: Sequence[Clip]) -> Cast:
        found: list[dict[tuple, dict[Clip, Samples]]] = [defaultdict(dict) for _ in range(3)]
        people, machines, hosts = found
        for clip in clips:
            if not len(speech := speech_of(clip.path)):
                continue
            voice = clip.group, clip.generator, clip.speaker
            (machines if clip.is_fake else people)[voice][clip] = speech
            if not clip.is_fake:
                hosts[(clip.group,)][clip] = speech

        def voices(own: dict, least_s: float) -> list[Voice]:
            every = (Voice(key[0], speech) for key, speech in own.items())
            return [voice for voice in every if voice.length_s >= least_s]

        least_s = LEAST_VOICE_S
        return cls(voices(people, least_s), voices(machines, least_s), voices(hosts, LEAST_HOST_S))

    @property
    def is_complete(self) -> bool:
        return len(self.people) > 1 and bool(self.machines and self.hosts)


def _pick(voices: Sequence[Voice], count: int, rng: Generator) -> list[Callable[[float], Part]]:
    """A source with many voices counts for less than their number."""
    groups = [voice.group for voice in voices]
    weights = np.array([groups.count(group) ** -0.5 for group in groups])
    chosen = rng.choice(len(voices), count, len(voices) < count, weights / weights.sum())
    return [voices[index].speaking(rng) for index in chosen]


def _pause(rng: Generator) -> Part:
    return Part(np.zeros(round(rng.uniform(*PAUSE_S) * SAMPLE_RATE_HZ), np.float32))


def cloned_caller(cast: Cast, rng: Generator) -> Iterator[Part]:
    [person], [machine] = _pick(cast.people, 1, rng), _pick(cast.machines, 1, rng)
    spoken_s = 0.0
    while spoken_s < CALL_S:
        own_s = rng.uniform(*TURN_S)
        cloned_s = max(own_s * rng.uniform(0.5, 1), TURN_S[0])  # a third to a half of the two
        yield from [person(own_s), _pause(rng), machine(cloned_s), _pause(rng)]
        spoken_s += own_s + cloned_s


def two_people(cast: Cast, rng: Generator, length_s: float = CALL_S) -> Iterator[Part]:
    people, spoken_s = _pick(cast.people, 2, rng), 0.0
    while spoken_s < length_s:
        for person in people:
            spoken_s += (turn_s := rng.uniform(*TURN_S))
            yield from [person(turn_s), _pause(rng)]


def compilation(cast: Cast, rng: Generator) -> Iterator[Part]:
    return (person(rng.uniform(4, 8)) for person in _pick(cast.people, 10, rng))


def speech(
    cast: Cast, rng: Generator, passage_s: float = 0, length_s: float = MINUTE_S
) -> Iterator[Part]:
    [host], [machine] = _pick(cast.hosts, 1, rng), _pick(cast.machines, 1, rng)
    before_s = rng.uniform(0, length_s - passage_s)
    yield host(before_s)
    if passage_s:
        yield machine(passage_s)
    yield host(length_s - passage_s - before_s)


Scenario = Callable[[Cast, Generator], Iterator[Part]]
SCENARIOS: dict[str, Scenario] = {
    "a call with cloned turns": cloned_caller,
    "a 4 s passage in a minute": partial(speech, passage_s=4),
    "a 2 s passage in a minute": partial(speech, passage_s=2),
    "two real people": two_people,
    "ten real voices": compilation,
    "a real minute": speech,
}


def compose(scenario: Scenario, cast: Cast, rng: Generator) -> tuple[Samples, Splice]:
    parts = list(scenario(cast, rng))
    times_s = (np.cumsum([0, *(len(samples) for samples, _ in parts)]) / SAMPLE_RATE_HZ).tolist()
    spans = [
        Span(times_s[n], times_s[n + 1])
        for n, part in enumerate(parts)
        if any(clip.is_fake for clip in part.clips)
    ]
    heard = frozenset(clip for part in parts for clip in part.clips)
    return np.concatenate([part.samples for part in parts]), Splice(spans, heard)


def write_splices(
    clips: Sequence[Clip], count: int, group: str, folder: Path
) -> dict[Clip, Splice]:
    """`count` recordings of each scenario, which stands as their `origin`. Always the same ones."""
    cast, made = Cast.of(clips), {}
    for kind, (name, scenario) in enumerate(SCENARIOS.items() if cast.is_complete else ()):
        for number in range(count):
            rng = np.random.default_rng([kind, number, *group.encode()])
            samples, splice = compose(scenario, cast, rng)
            if not (path := folder / f"{group}-{kind}-{number}.flac").exists():
                write_bytes(path, encode(samples))
            label = "fake" if splice.spans else "real"
            made[Clip(str(path), label, source=group, origin=name)] = splice
    return made


def overlap(found: Sequence[Span | Passage], true: Sequence[Span]) -> float:
    """Intersection over union. Neither list may overlap itself."""
    both = sum(
        max(min(a.end_s, b.end_s) - max(a.start_s, b.start_s), 0) for a in found for b in true
    )
    either = sum(each.end_s - each.start_s for spans in (found, true) for each in spans) - both
    return both / either if either else 0.0
