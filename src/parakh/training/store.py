"""The speech of a corpus, decoded once and kept in one memory-mapped file."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from parakh.audio import Samples, rms
from parakh.audio.passages import as_passage, read_mono
from parakh.errors import ParakhError
from parakh.files import atomic
from parakh.lab.manifest import Clip

LONGEST_CLIP_S = 120

Track = Callable[[Sequence, str], Iterable]


@dataclass(frozen=True)
class Store:
    clips: list[Clip]
    speech: list[np.ndarray]  # half precision, at unit level
    unusable: list[Clip]

    def subset(self, keep: Callable[[Clip], bool]) -> "Store":
        kept = [index for index, clip in enumerate(self.clips) if keep(clip)]
        return Store([self.clips[i] for i in kept], [self.speech[i] for i in kept], [])

    def without_classic_vocoders(self) -> "Store":
        """Unless there are no other fakes."""
        rest = self.subset(lambda clip: clip.family != "signal-processing")
        return rest if any(clip.is_fake for clip in rest.clips) else self


def speech_of(path: str) -> Samples:
    """Just what the detector would score, so that silence cannot become a clue."""
    windows = as_passage(read_mono(path, LONGEST_CLIP_S)[:, None]).windows
    if not windows:
        return np.zeros(0, np.float32)
    speech = np.concatenate([window.samples for window in windows])
    return speech / np.float32(rms(speech))


def fingerprint(clips: Sequence[Clip]) -> str:
    digest = hashlib.sha256()
    for clip in clips:
        status = Path(clip.path).stat() if Path(clip.path).exists() else None
        digest.update(ascii((clip, status and (status.st_size, status.st_mtime_ns))).encode())
    return digest.hexdigest()[:16]


def open_store(clips: Sequence[Clip], cache: Path, track: Track) -> Store:
    folder = cache / f"speech-{fingerprint(clips)}"
    if not folder.exists():
        with atomic(folder) as scratch:
            scratch.mkdir()
            with (scratch / "speech.f16").open("wb") as file:
                ends = [file.write(bytes(2)) // 2]  # an empty file cannot be mapped
                for clip in track(clips, "Decoding"):
                    ends.append(ends[-1] + file.write(_half_precision(clip)) // 2)
            np.save(scratch / "ends.npy", ends)
    samples = np.asarray(np.memmap(folder / "speech.f16", np.float16, "r"))
    pairs = list(zip(clips, np.split(samples, np.load(folder / "ends.npy"))[1:-1], strict=True))
    return Store(
        [clip for clip, speech in pairs if len(speech)],
        [speech for _, speech in pairs if len(speech)],
        [clip for clip, speech in pairs if not len(speech)],
    )


def open_stores(manifests: Sequence[Sequence[Clip]], cache: Path, track: Track) -> Store:
    """Each manifest is cached apart, so that changing one does not decode the others again."""
    whole = Store([], [], [])
    for clips in manifests:
        part = open_store(clips, cache, track)
        whole.clips.extend(part.clips)
        whole.speech.extend(part.speech)
        whole.unusable.extend(part.unusable)
    return whole


def _half_precision(clip: Clip) -> bytes:
    try:
        return speech_of(clip.path).astype(np.float16).tobytes()
    except ParakhError:
        return b""
