"""Labelled videos as mouth tracks and sound. Tracks are stored, because they are the slow part."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from parakh.audio import Samples
from parakh.audio.chunks import Chunk, as_chunk
from parakh.audio.container import open_binary
from parakh.errors import ErrorCode, ParakhError
from parakh.files import atomic
from parakh.lab.folds import group_folds
from parakh.lab.lipsync.pictures import DISTURBANCES, UNTOUCHED
from parakh.lab.manifest import Clip, read_manifest
from parakh.video.distances import Stretch, compare
from parakh.video.embedding import Embed
from parakh.video.result import FRAME_RATE_HZ
from parakh.video.scenes import open_video
from parakh.video.sound import SAMPLES_PER_FRAME, Sound, describe_sound
from parakh.video.tracks import VERSION, FaceTrack, track_faces

LONGEST_FRAMES = 12 * FRAME_RATE_HZ  # a clip's frames are in memory while it is disturbed
# Data sets that share speakers or footage count as one origin.
KIN = {"chem": "lip2wav", "lrs2": "lrs3", "lrs3/mtedx": "lrs3"}


@dataclass(frozen=True)
class Take:
    """The start of a video."""

    clip: Clip
    chunk: Chunk
    tracks: tuple[FaceTrack, ...]

    @property
    def origin(self) -> str:
        return self.clip.origin

    @cached_property
    def sound(self) -> Sound:
        return describe_sound(self.chunk)

    def with_samples(self, samples: Samples) -> Take:
        return replace(self, chunk=as_chunk(samples[:, None]))

    def stretches(self, embed: Embed, sound: Sound | None = None) -> list[Stretch]:
        """Against its own sound or another, for as long as both last."""
        sound = sound or self.sound
        tracks = [
            FaceTrack(track.first_frame, track.mouths[: len(sound) - track.first_frame])
            for track in self.tracks
            if track.first_frame < len(sound)
        ]
        return compare(tracks, sound, embed)


def read_videos(manifest: Path) -> list[Clip]:
    clips = read_manifest(manifest)
    if missing := [clip.path for clip in clips if not clip.origin]:
        message = f"{manifest}: {missing[0]} needs an origin, in a column so named."
        raise ParakhError(ErrorCode.BAD_MANIFEST, message)
    return [replace(clip, origin=KIN.get(clip.origin.lower(), clip.origin)) for clip in clips]


def load_take(clip: Clip, store: Path, disturbance: str = UNTOUCHED) -> Take:
    try:
        with open_binary(clip.path) as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        stored = store / f"{digest[:24]}-{disturbance.replace(' ', '-')}-{VERSION}.npz"
        with open_video(clip.path) as video:
            chunk, images = next(video.scenes())
            if not stored.exists():
                frames = list(islice(images, LONGEST_FRAMES))
                shown = [image for image in frames if image is not None]
                frames[len(frames) - len(shown) :] = shown and DISTURBANCES[disturbance](shown)
                _save(stored, track_faces(frames))
    except ParakhError as error:
        raise ParakhError(ErrorCode.BAD_MANIFEST, f"{clip.path}: {error.message}") from None
    with np.load(stored) as arrays:
        tracks = tuple(FaceTrack(int(name.split("-")[1]), arrays[name]) for name in arrays)
    take, limit = Take(clip, chunk, tracks), LONGEST_FRAMES * SAMPLES_PER_FRAME
    return take if len(chunk.samples) <= limit else take.with_samples(chunk.samples[:limit])


def _save(target: Path, tracks: Sequence[FaceTrack]) -> None:
    arrays = {f"{number}-{track.first_frame}": track.mouths for number, track in enumerate(tracks)}
    with atomic(target) as path:
        np.savez(path, allow_pickle=False, **arrays)


def origin_folds(takes: Sequence[Take], count: int) -> list[frozenset[str]]:
    origins = np.array([take.origin for take in takes], str)
    folds = group_folds(origins, count)
    return [frozenset(origins[folds == fold].tolist()) for fold in np.unique(folds)]


def others(takes: Sequence[Take], take: Take, count: int) -> list[Take]:
    """Other takes to borrow sound from. Those of the same origin are the hardest, so come first."""
    place = [other is take for other in takes].index(True)
    following = [*takes[place + 1 :], *takes[:place]]
    return sorted(following, key=lambda other: other.origin != take.origin)[:count]
