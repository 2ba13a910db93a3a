"""Running a network over windows of speech: a logit every 32 ms, and how well it could hear."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from parakh.audio.activity import FRAME_S
from parakh.audio.quality import measure
from parakh.audio.windows import Window
from parakh.runtime import Session


class Conditions(NamedTuple):
    """What hides the signs of synthesis, each from 0 (absent) to 1 (severe)."""

    music: float = 0  # from 35 to 5 dB under the voice
    noise: float = 0  # likewise
    reverberation: float = 0  # the share of the power that is not direct
    suppression: float = 0  # of noise
    retiming: float = 0  # a changed tempo, pitch or speed
    narrowness: float = 0  # from a band of 7 kHz to one of 4 kHz
    coding: float = 0  # from Opus at 32 kbit/s to a mobile phone's speech coder


@dataclass(frozen=True, slots=True)
class Pooled:
    """Some speech, held as sums so that parts add up without their frames."""

    start_s: float
    end_s: float
    speech_s: float
    weight: float
    weighted: np.ndarray  # the logit, SNR, bandwidth and conditions, each times the weight

    @classmethod
    def of(
        cls,
        speech_s: float,
        logit: float,
        snr_db: float,
        bandwidth_hz: float,
        conditions: Conditions = Conditions(),  # noqa: B008 - a tuple
    ) -> Pooled:
        return cls(0, speech_s, speech_s, 1, np.array([logit, snr_db, bandwidth_hz, *conditions]))

    def __add__(self, other: Pooled) -> Pooled:
        return Pooled(
            min(self.start_s, other.start_s),
            max(self.end_s, other.end_s),
            self.speech_s + other.speech_s,
            self.weight + other.weight,
            self.weighted + other.weighted,
        )

    @property
    def logit(self) -> float:
        return self.weighted.item(0) / self.weight

    @property
    def snr_db(self) -> float:
        return self.weighted.item(1) / self.weight

    @property
    def bandwidth_hz(self) -> float:
        return self.weighted.item(2) / self.weight

    @property
    def conditions(self) -> Conditions:
        return Conditions(*(self.weighted[3:] / self.weight).tolist())


NOTHING = Pooled(np.inf, -np.inf, 0, 1e-12, np.zeros(3 + len(Conditions._fields)))


@dataclass(frozen=True, slots=True)
class ScoredWindow:
    channel: int
    first_frame: int
    is_speech: np.ndarray  # these three have an entry for each frame
    logits: np.ndarray
    weights: np.ndarray  # from 0 in a pause to 1
    snr_db: float
    bandwidth_hz: float
    conditions: Conditions = Conditions()  # noqa: RUF009 - a tuple
    makers: dict[str, float] = field(default_factory=dict)  # log odds against an unknown generator

    def pooled(self, first: int = 0, stop: int | None = None) -> Pooled:
        weights = self.weights[first:stop]
        start_s, weight = (self.first_frame + first) * FRAME_S, float(weights.sum())
        weighted = weight * np.array([0, self.snr_db, self.bandwidth_hz, *self.conditions])
        weighted[0] = weights @ self.logits[first:stop]
        speech_s = int(np.count_nonzero(self.is_speech[first:stop])) * FRAME_S
        return Pooled(start_s, start_s + len(weights) * FRAME_S, speech_s, weight, weighted)


Scorer = Callable[[Window], ScoredWindow]


def evenly_scored(window: Window, logit: float) -> ScoredWindow:
    """For a model that gives one logit for the whole window."""
    flags = window.is_speech
    frames = flags, np.full(len(flags), logit), flags.astype(float)
    return ScoredWindow(window.channel, window.first_frame, *frames, *measure(window.samples))


def network_scorer(session: Session) -> Scorer:
    """One window a run, so that no score depends on its company."""
    names = [output.name for output in session.get_outputs()[3:]]  # of makers

    def score(window: Window) -> ScoredWindow:
        outputs = session.run(None, {"waves": window.samples[None]})
        if len(outputs) == 1:
            return evenly_scored(window, outputs[0].item())
        logits, weights, conditions, *log_odds = (output[0] for output in outputs)
        place = window.channel, window.first_frame, window.is_speech
        heard = Conditions(*conditions.tolist())
        makers = dict(zip(names, map(float, log_odds), strict=True))
        return ScoredWindow(*place, logits, weights, *measure(window.samples), heard, makers)

    return score


def score_windows(
    windows: Iterable[Window], scorer: Scorer, threads: int = 1
) -> Iterator[ScoredWindow]:
    """In order. With more threads, windows are scored while later ones are being decoded."""
    if threads == 1:
        yield from map(scorer, windows)
        return
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[ScoredWindow]] = deque()
        for window in windows:
            waiting.append(pool.submit(scorer, window))
            if len(waiting) > 4 * threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
