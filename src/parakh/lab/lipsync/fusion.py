"""Voice alone, lips alone and both, on replaced soundtracks and under disturbance."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from parakh.audio import SAMPLE_RATE_HZ
from parakh.audio.chunks import as_chunk
from parakh.audio.degrade import Channel
from parakh.audio.passages import read_mono
from parakh.detection.detector import Detector
from parakh.detection.lips import fuse
from parakh.detection.result import Reason, Result, Verdict
from parakh.lab.channels import CLEAN
from parakh.lab.lipsync.pictures import DISTURBANCES, UNTOUCHED
from parakh.lab.lipsync.soundtracks import HeldOut, measure, rate
from parakh.lab.lipsync.takes import Take, load_take, others
from parakh.lab.manifest import Clip
from parakh.markdown import markdown_table
from parakh.video.result import FRAME_RATE_HZ

CHANNELS = ("noise:10", "recompress:3")
CONDITIONS = {  # a channel for the sound, and a disturbance of the picture
    "None": (CLEAN, UNTOUCHED),
    **{f"Sound: `{channel}`": (channel, UNTOUCHED) for channel in CHANNELS},
    **{f"Picture: {name}": (CLEAN, name) for name in DISTURBANCES if name != UNTOUCHED},
}


@dataclass(frozen=True)
class Soundtrack:
    """A soundtrack after a channel, and the verdict on its voice."""

    take: Take
    voice: Result


def spread[Item](items: Sequence[Item], count: int) -> list[Item]:
    """At most `count`, evenly from first to last."""
    count = min(count, len(items))
    return [items[place * len(items) // count] for place in range(count)]


def fusion_table(
    takes: Sequence[Take],
    synthetic: Sequence[Clip],
    models: HeldOut,
    detector: Detector,
    store: Path,
    progress: Callable[[list[str], str], Iterable[str]],
) -> str:
    """`takes` are real, or else lip-synced fakes. `synthetic` speech is laid over the real ones."""
    real = [take for take in takes if not take.clip.is_fake]
    overlaid = [_overlaid(*pair) for pair in zip(real, spread(synthetic, len(real)), strict=False)]
    kinds = {  # the take that gives the picture, and the one that gives the sound
        "Own": [(take, take) for take in real],
        "Another real voice": [(take, others(real, take, 1)[0]) for take in real],
        "Synthetic, laid over": list(zip(real, overlaid, strict=False)),
        "Synthetic, lip-synced": [(take, take) for take in takes if take.clip.is_fake],
    }
    kinds = {kind: pairs for kind, pairs in kinds.items() if pairs}
    soundtracks = [*takes, *overlaid]
    judged = {
        channel: {take.clip: _soundtrack(take, channel, detector) for take in soundtracks}
        for channel in progress([CLEAN, *CHANNELS], "Judging voices")
    }

    def rows(condition: str) -> Iterator[list[str]]:
        channel, disturbance = CONDITIONS[condition]
        seen = {take.clip: load_take(take.clip, store, disturbance) for take in takes}
        for kind, pairs in kinds.items():
            videos = [(seen[picture.clip], judged[channel][sound.clip]) for picture, sound in pairs]
            yield [condition, kind, *_flagged(videos, models)]

    header = ["Disturbance", "Sound", "Flagged by voice", "By lips", "By either"]
    conditions = progress(list(CONDITIONS), "Disturbing")
    return markdown_table(header, [row for condition in conditions for row in rows(condition)])


def _overlaid(take: Take, speech: Clip) -> Take:
    samples = read_mono(speech.path, len(take.sound) / FRAME_RATE_HZ)
    return replace(take, clip=speech, chunk=as_chunk(samples[:, None]))


def _soundtrack(take: Take, channel: str, detector: Detector) -> Soundtrack:
    samples = Channel.parse(channel)(take.chunk.samples)
    return Soundtrack(
        take.with_samples(samples), detector.check_samples(samples, rate_hz=SAMPLE_RATE_HZ)
    )


def _flagged(videos: Sequence[tuple[Take, Soundtrack]], models: HeldOut) -> list[str]:
    fused = [fuse(sound.voice, measure(seen, models, sound.take)) for seen, sound in videos]
    by_voice = [result.verdict == Verdict.FAKE for result in fused]
    by_lips = [Reason.LIPS_DO_NOT_MATCH in result.reasons for result in fused]
    by_either = map(any, zip(by_voice, by_lips, strict=True))
    clips = [seen.clip for seen, _ in videos]
    return [rate(flags, clips) for flags in (by_voice, by_lips, by_either)]
