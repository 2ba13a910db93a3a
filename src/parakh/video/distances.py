"""D(k): the mean distance of mouth and sound when the sound is taken k frames later.

LSE-D is min D and LSE-C is median D - min D (Chung and Zisserman 2016; Prajwal et al. 2020).
Only windows with speech count.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from parakh.video.embedding import Embed, mouth_input, sound_input
from parakh.video.mouth import MOUTH_SIZE, is_clearly_seen, moves
from parakh.video.result import MAX_SHIFT_FRAMES, SHIFTS_MS
from parakh.video.sound import Sound
from parakh.video.tracks import FaceTrack

SHIFTS = len(SHIFTS_MS)
STRETCH_FRAMES = 50
FEWEST_WINDOWS = 8  # a mean of fewer is too noisy to stand as the best shift


@dataclass(frozen=True)
class ShiftCurve:
    """Distances summed at each shift, so that curves can be added."""

    sums: np.ndarray
    counts: np.ndarray
    unclear_windows: float = 0  # of the mouth
    noisy_windows: float = 0

    @classmethod
    def total(cls, curves: Sequence[ShiftCurve]) -> ShiftCurve:
        zero = np.zeros(SHIFTS)
        return cls(
            sum((curve.sums for curve in curves), zero),
            sum((curve.counts for curve in curves), zero),
            sum(curve.unclear_windows for curve in curves),
            sum(curve.noisy_windows for curve in curves),
        )

    @property
    def windows(self) -> float:
        return float(np.median(self.counts))

    @property
    def distances(self) -> np.ndarray:
        means = self.sums / np.maximum(self.counts, 1)
        return np.where(self.counts < FEWEST_WINDOWS, self._mean, means)

    @property
    def best(self) -> int:
        """The place of the best shift in SHIFTS_MS."""
        return int(self.distances.argmin())

    @property
    def confidences(self) -> np.ndarray:
        return np.median(self.distances) - self.distances

    @property
    def lse_c(self) -> float:
        return float(self.confidences.max())

    @property
    def significance(self) -> float:
        """LSE-C scaled so that what chance gives does not depend on the length of the speech."""
        return self.lse_c * self.windows**0.5

    @property
    def gains(self) -> np.ndarray:
        """How much nearer than its own mean each shift is, over all its windows."""
        return self.counts * self._mean - self.sums

    @property
    def _mean(self) -> float:
        return self.sums.sum() / max(self.counts.sum(), 1)


@dataclass(frozen=True)
class Stretch:
    """Two seconds, in which one face is taken to speak."""

    frames: int
    face_frames: int
    spoken_frames: int  # with both a face and speech
    faces: tuple[ShiftCurve, ...]  # those whose mouths move


def compare(tracks: Sequence[FaceTrack], sound: Sound, embed: Embed) -> list[Stretch]:
    """`tracks` count their frames from the start of `sound`, and end within it."""
    seats, spectra = _seats(tracks), sound_input(sound)
    distances = np.zeros((len(seats), len(sound), SHIFTS))
    mouths = np.zeros((len(seats), len(sound), MOUTH_SIZE), np.float32)
    present = np.zeros((len(seats), len(sound)), bool)
    for seat, track in ((seat, track) for seat, own in enumerate(seats) for track in own):
        seen, heard = embed(mouth_input(track.mouths), spectra)
        distances[seat, track.frames] = shifted_distances(seen, heard, track.first_frame)
        mouths[seat, track.frames], present[seat, track.frames] = track.mouths, True
    counted = present[..., None] & _at_each_shift(sound.is_speech)

    def curves(span: slice) -> Iterator[ShiftCurve]:
        for seat, mask in enumerate(counted[:, span]):
            mouth = mouths[seat, span][present[seat, span]]
            if mask.any() and moves(mouth):
                curve = ShiftCurve((distances[seat, span] * mask).sum(axis=0), mask.sum(axis=0))
                yield replace(
                    curve,
                    unclear_windows=0 if is_clearly_seen(mouth) else curve.windows,
                    noisy_windows=curve.windows if sound.is_noisy else 0,
                )

    def stretch(span: slice) -> Stretch:
        face = present[:, span].sum(axis=0) > 0
        spoken = face & sound.is_speech[span]
        return Stretch(len(face), int(face.sum()), int(spoken.sum()), tuple(curves(span)))

    return [stretch(slice(i, i + STRETCH_FRAMES)) for i in range(0, len(sound), STRETCH_FRAMES)]


def shifted_distances(seen: np.ndarray, heard: np.ndarray, first_frame: int = 0) -> np.ndarray:
    """(frames of `seen`, shifts), between unit vectors."""
    shifted = _at_each_shift(heard)[first_frame : first_frame + len(seen)]
    return np.sqrt(np.maximum(2 - 2 * np.einsum("td,tdk->tk", seen, shifted), 0))


def speakers(stretches: Sequence[Stretch]) -> list[ShiftCurve]:
    """For each stretch, the face that matches best at the shift that suits the whole video."""
    best_gains = [np.max([face.gains for face in s.faces], axis=0) for s in stretches if s.faces]
    shift = np.argmax(sum(best_gains, np.zeros(SHIFTS)))
    nobody = ShiftCurve.total([])
    return [max(s.faces, key=lambda face: face.gains[shift], default=nobody) for s in stretches]


def _at_each_shift(series: np.ndarray) -> np.ndarray:
    padding = [(MAX_SHIFT_FRAMES, MAX_SHIFT_FRAMES)] + [(0, 0)] * (series.ndim - 1)
    return sliding_window_view(np.pad(series, padding), SHIFTS, axis=0)


def _seats(tracks: Sequence[FaceTrack]) -> list[list[FaceTrack]]:
    """Tracks that follow one another share a seat, so that a cut costs a stretch nothing."""
    seats: list[list[FaceTrack]] = []
    for track in sorted(tracks, key=lambda track: track.first_frame):
        free = next((seat for seat in seats if seat[-1].frames.stop <= track.first_frame), None)
        if free:
            free.append(track)
        else:
            seats.append([track])
    return seats
