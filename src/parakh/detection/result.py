"""The one result that the API, the commands, the server and the report share."""

import json
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from parakh.audio.quality import Quality
from parakh.audio.spans import Span
from parakh.bundles import ModelInfo
from parakh.errors import ErrorCode, ParakhError
from parakh.provenance.result import FileInfo, Provenance

if TYPE_CHECKING:
    from parakh.descriptors.evidence import Evidence
    from parakh.video.result import SyncResult

FORMAT = 1


class Verdict(StrEnum):
    REAL = "real"
    FAKE = "fake"
    INCONCLUSIVE = "inconclusive"
    NO_SPEECH = "no_speech"
    ERROR = "error"


class Reason(StrEnum):
    TOO_SHORT = "too_short"
    NOISY = "noisy"
    NARROW_BAND = "narrow_band"
    CLIPPED = "clipped"
    BACKGROUND_MUSIC = "background_music"
    REVERBERANT = "reverberant"
    PROCESSED = "processed"
    RE_RECORDED = "re_recorded"
    WEAK_EVIDENCE = "weak_evidence"
    PARTLY_SYNTHETIC = "partly_synthetic"
    SUSPECT_PASSAGE = "suspect_passage"
    EXCERPT = "excerpt"
    TRUNCATED = "truncated"
    DAMAGED = "damaged"
    SEPARATE_CHANNELS = "separate_channels"
    REFERENCE_MODEL = "reference_model"
    TRIAGE = "triage"
    DECLARED_SYNTHETIC = "declared_synthetic"
    CREDENTIALS_NOT_READ = "credentials_not_read"
    LIPS_DO_NOT_MATCH = "lips_do_not_match"
    SOUND_OFFSET = "sound_offset"
    VIDEO_NOT_CHECKED = "video_not_checked"


EXPLANATIONS = {
    Reason.TOO_SHORT: "There is less than a second of speech.",
    Reason.NOISY: "Background noise hides some of the evidence.",
    Reason.NARROW_BAND: "The sound is of telephone quality, which hides some of the evidence.",
    Reason.CLIPPED: "The recording is so loud that it is distorted.",
    Reason.BACKGROUND_MUSIC: "Music under the voice hides some of the evidence.",
    Reason.REVERBERANT: "The echo of a room hides some of the evidence.",
    Reason.PROCESSED: "Noise removal or a change of speed or pitch hides some of the evidence.",
    Reason.RE_RECORDED: "This model cannot vouch for a voice that came through a microphone.",
    Reason.WEAK_EVIDENCE: "The evidence is too weak either way.",
    Reason.PARTLY_SYNTHETIC: "Part of the recording sounds synthetic, and the rest does not.",
    Reason.SUSPECT_PASSAGE: "Part of the recording is doubtful.",
    Reason.EXCERPT: "Only the chosen part of the recording was judged.",
    Reason.TRUNCATED: "The file is cut short; only what is there was judged.",
    Reason.DAMAGED: "Part of the file is damaged or could not be read, and was not judged.",
    Reason.SEPARATE_CHANNELS: "Speech is on several channels or tracks, and each was judged.",
    Reason.REFERENCE_MODEL: "This reference model hears 2 seconds only and is not calibrated.",
    Reason.TRIAGE: "Triage flags more recordings for review, and more real ones with them.",
    Reason.DECLARED_SYNTHETIC: "The file itself says that AI made it. Anyone can write that.",
    Reason.CREDENTIALS_NOT_READ: "Content Credentials were not read; install parakh[provenance].",
    Reason.LIPS_DO_NOT_MATCH: "The lips do not match the sound. Honest dubbing does this too.",
    Reason.SOUND_OFFSET: "The sound is early or late throughout, an ordinary encoding fault.",
    Reason.VIDEO_NOT_CHECKED: "Lip sync was not checked; install parakh[video] for that.",
}


@dataclass(frozen=True, slots=True)
class Segment:
    start_s: float
    end_s: float
    probability_fake: float
    verdict: Verdict
    channel: int = 0


@dataclass(frozen=True, slots=True)
class Passage:
    """Speech that sounds synthetic. `score` is what it would get as a recording of its own."""

    start_s: float
    end_s: float
    score: float
    channel: int = 0


@dataclass(frozen=True)
class ChannelResult:
    channel: int  # from 0, which is the left of a stereo pair, and on through later tracks
    speech_s: float
    verdict: Verdict
    score: float
    probability_fake: float
    reasons: tuple[Reason, ...]
    track: int = 0  # from 0, among the file's sound tracks
    resembles: str | None = None


@dataclass(frozen=True)
class Failure:
    code: ErrorCode
    message: str


@dataclass(frozen=True, kw_only=True)
class Result:
    path: str
    duration_s: float | None = None
    speech_s: float | None = None
    verdict: Verdict
    score: float | None = None
    probability_fake: float | None = None
    segments: tuple[Segment, ...] = ()
    passages: tuple[Passage, ...] = ()
    synthetic_s: float | None = None
    resembles: str | None = None  # a maker of synthetic voices; only for `fake`
    excerpt: Span | None = None
    reasons: tuple[Reason, ...] = ()
    quality: Quality | None = None
    channels: tuple[ChannelResult, ...] | None = None
    sync: "SyncResult | None" = None
    evidence: "Evidence | None" = None
    file: FileInfo | None = None  # None for an array, a live call and a failure
    provenance: Provenance | None = None  # None unless the file says something of its origin
    model: ModelInfo
    error: Failure | None = None
    format: int = FORMAT

    @classmethod
    def failed(cls, path: str, error: ParakhError, model: ModelInfo) -> Result:
        failure = Failure(error.code, error.message)
        return cls(path=path, verdict=Verdict.ERROR, model=model, error=failure)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def to_json(self) -> str:
        """One line of ASCII, so that any file name survives any terminal or pipe."""
        return json.dumps(self.to_dict(), allow_nan=False)


def never_real[Judged: (Result, ChannelResult, Segment)](judged: Judged) -> Judged:
    is_real = judged.verdict == Verdict.REAL
    return replace(judged, verdict=Verdict.INCONCLUSIVE) if is_real else judged
