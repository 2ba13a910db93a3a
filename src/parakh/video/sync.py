"""The way in to lip sync: a video goes in, and a SyncResult comes out."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache

from parakh.audio.container import Source
from parakh.audio.spans import WHOLE, Span
from parakh.bundles import CONFIG, load_bundle, refusal
from parakh.cores import ahead
from parakh.video.distances import Stretch, compare
from parakh.video.embedding import graph_embedding
from parakh.video.result import FRAME_RATE_HZ, SyncReason, SyncResult, SyncVerdict
from parakh.video.scenes import open_video
from parakh.video.sound import describe_sound
from parakh.video.tracks import track_faces
from parakh.video.verdicts import Thresholds, conclude

KIND = "mouth_motion"
SHIPPED_MODEL = "lipsync"


class SyncModel:
    """A loaded bundle. One can serve many threads."""

    def __init__(self, model: str | os.PathLike[str]) -> None:
        self.bundle = load_bundle(model, [KIND])
        self.embed = graph_embedding(self.bundle.session())
        try:
            limits = self.bundle.config["thresholds"]
            self.thresholds = Thresholds(**{name: float(limits[name]) for name in limits})
        except KeyError, TypeError, ValueError:
            raise refusal(self.bundle.folder, f"{CONFIG} has no usable thresholds") from None

    def conclude(self, stretches: Sequence[Stretch]) -> SyncResult:
        return replace(conclude(stretches, self.thresholds), model=self.bundle.info)


load_sync_model = cache(SyncModel)


def measure_sync(
    source: Source,
    model: str | os.PathLike[str] = SHIPPED_MODEL,
    *,
    span: Span = WHOLE,
    progress: Callable[[float, float | None], object] = lambda done_s, total_s: None,
) -> SyncResult:
    """Measure a path or a seekable binary file. Raises ParakhError if it cannot be analysed.

    The picture is judged in stretches of 2 s, and those that overlap `span` count.
    """
    loaded = load_sync_model(os.fspath(model))
    stretches: list[Stretch] = []
    done_frames = skipped_frames = 0
    first, last = span.start_s * FRAME_RATE_HZ, span.end_s * FRAME_RATE_HZ
    with open_video(source) as video:
        for chunk, images in video.scenes():
            if done_frames >= last:
                break
            sound = describe_sound(chunk)
            if done_frames + len(sound) <= first:
                deque(images, maxlen=0)
                skipped_frames = done_frames = done_frames + len(sound)
                continue
            with closing(ahead(images)) as decoded:
                tracks = track_faces(decoded)
            for stretch in compare(tracks, sound, loaded.embed):
                if done_frames + stretch.frames <= first:
                    skipped_frames += stretch.frames
                elif done_frames < last:
                    stretches.append(stretch)
                done_frames += stretch.frames
            progress(done_frames / FRAME_RATE_HZ, video.recording.declared_s)
        span.excerpt_of(video.recording.conditioner.duration_s)  # refuses a start past the end
    result = _later(loaded.conclude(stretches), skipped_frames / FRAME_RATE_HZ)
    return _with_damage(result) if video.picture.damaged else result


def _later(result: SyncResult, offset_s: float) -> SyncResult:
    segments = (
        replace(s, start_s=round(s.start_s + offset_s, 2), end_s=round(s.end_s + offset_s, 2))
        for s in result.segments
    )
    return replace(result, segments=tuple(segments))


def _with_damage(result: SyncResult) -> SyncResult:
    reasons = (*result.reasons, SyncReason.DAMAGED_PICTURE)
    verdict = result.verdict if result.face_s else SyncVerdict.INCONCLUSIVE  # one may be lost in it
    return replace(result, verdict=verdict, reasons=reasons)
