"""Cutting the speech of each channel into windows of about two seconds, as it arrives.

Windows start where speech starts, so silence before it changes nothing. Channels are never
mixed, because mixing cancels speech in antiphase and blends the two sides of a call. A window is
dropped when a better channel carries the same speech.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field

import numpy as np

from parakh.audio import Samples, decibels
from parakh.audio.activity import FRAME, FRAME_S, SpeechActivity
from parakh.watchdog import pulse

# All in frames of 32 ms.
WINDOW = 64
SHORTEST_REMAINDER = 16  # anything shorter stays with the window before
LONGEST_PAUSE = 16
MARGIN = 2
LEAST_SPEECH = 6
HISTORY = WINDOW + SHORTEST_REMAINDER + LONGEST_PAUSE + 2 * MARGIN

SAME_SPEECH_CORRELATION = 0.8  # of level contours, which survive delay, phase and echo
LOUDER_DB = 4.5  # between the 3 and 6 dB that mixers use, so that rounding cannot tip it


@dataclass(frozen=True)
class Window:
    channel: int
    first_frame: int
    samples: Samples
    is_speech: np.ndarray  # for each frame

    @property
    def start_s(self) -> float:
        return self.first_frame * FRAME_S

    @property
    def end_s(self) -> float:
        return (self.first_frame + len(self.is_speech)) * FRAME_S

    @property
    def speech_s(self) -> float:
        return int(self.is_speech.sum()) * FRAME_S


@dataclass
class _Lane:
    activity: SpeechActivity = field(default_factory=SpeechActivity)
    flags: list[bool] = field(default_factory=list)
    start: int | None = None
    last_speech: int = 0

    def spans(self, first: int, flags: list[bool]) -> Iterator[tuple[int, int]]:
        """The windows that these frames complete, as frame numbers."""
        for frame, is_speech in enumerate(flags, first):
            if is_speech:
                self.last_speech = frame
                if self.start is None:
                    self.start = max(frame - MARGIN, 0)
            if self.start is None:
                continue
            if frame - self.last_speech >= LONGEST_PAUSE:
                yield self.start, self.last_speech + 1 + MARGIN
                self.start = None
            elif self.last_speech + 1 - self.start >= WINDOW + SHORTEST_REMAINDER:
                yield self.start, self.start + WINDOW
                self.start += WINDOW


class WindowCutter:
    def __init__(self, channels: int) -> None:
        self._lanes = [_Lane() for _ in range(channels)]
        self._unframed = np.zeros((0, channels), np.float32)
        self._frames = np.zeros((channels, 0, FRAME), np.float32)
        self._first = 0  # the number of the first frame still held
        self._all_alike = channels > 1  # so far; mono saved as stereo needs one run of the VAD

    def push(self, block: Samples) -> list[Window]:
        """`block` is (samples, channels) at 16 kHz."""
        samples = np.concatenate([self._unframed, block])
        count = len(samples) // FRAME
        self._unframed = samples[count * FRAME :]
        if not count:
            return []
        self._forget()
        new = samples[: count * FRAME].T.reshape(len(self._lanes), count, FRAME)
        first_new = self._first + self._frames.shape[1]
        self._frames = np.concatenate([self._frames, new], axis=1)
        spans = []
        for channel, flags in enumerate(self._speech_flags(self._frames[:, -count:])):
            lane = self._lanes[channel]
            lane.flags += flags
            spans += [(start, end, channel) for start, end in lane.spans(first_new, flags)]
        return self._windows(spans)

    def finish(self) -> list[Window]:
        total = self._first + self._frames.shape[1]
        return self._windows(
            [
                (lane.start, min(lane.last_speech + 1 + MARGIN, total), channel)
                for channel, lane in enumerate(self._lanes)
                if lane.start is not None
            ]
        )

    def _speech_flags(self, frames: Samples) -> list[list[bool]]:
        first, *others = lanes = self._lanes
        if self._all_alike:
            if (frames[1:] == frames[0]).all():
                return [first.activity.push(frames[0])] * len(lanes)
            self._all_alike = False
            for lane in others:
                lane.activity = copy(first.activity)
        return [lane.activity.push(own) for lane, own in zip(lanes, frames, strict=True)]

    def _forget(self) -> None:
        surplus = max(self._frames.shape[1] - HISTORY, 0)
        self._first += surplus
        self._frames = self._frames[:, surplus:]
        for lane in self._lanes:
            del lane.flags[:surplus]

    def _windows(self, spans: list[tuple[int, int, int]]) -> list[Window]:
        windows = []
        for start, end, channel in sorted(spans):
            held = slice(start - self._first, end - self._first)
            is_speech = np.array(self._lanes[channel].flags[held])
            if is_speech.sum() >= LEAST_SPEECH and not self._is_copy(channel, held):
                samples = self._frames[channel, held].ravel()
                windows.append(Window(channel, start, samples - samples.mean(), is_speech))
        return windows

    def _is_copy(self, channel: int, held: slice) -> bool:
        if len(self._lanes) == 1 or self._all_alike:
            return channel > 0
        power = self._frames[:, held].var(axis=2, dtype=np.float64)
        level_db = decibels(power.mean(axis=1))
        contours = decibels(power + 1e-3 * power.mean(axis=1, keepdims=True))
        contours -= contours.mean(axis=1, keepdims=True)
        contours /= np.linalg.norm(contours, axis=1, keepdims=True) + 1e-9
        alike = contours @ contours[channel] > SAME_SPEECH_CORRELATION
        # The best of the copies is the first that is nearly as loud as the loudest.
        alike[channel] = True
        best = np.flatnonzero(alike & (level_db > level_db[alike].max() - LOUDER_DB))[0]
        return best != channel and sum(self._lanes[best].flags[held]) >= LEAST_SPEECH


def cut_windows(blocks: Iterator[Samples]) -> Iterator[Window]:
    cutter = None
    for block in blocks:
        pulse()
        cutter = cutter or WindowCutter(block.shape[1])
        yield from cutter.push(block)
    if cutter:
        yield from cutter.finish()
