"""A result from what was heard on each sound track, and from what could not be heard."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter

from parakh.audio import SAMPLE_RATE_HZ, Samples
from parakh.audio.conditioning import Conditioner
from parakh.audio.quality import Quality
from parakh.audio.spans import WHOLE, Span, within
from parakh.bundles import ModelInfo
from parakh.detection.judges import OnSegment
from parakh.detection.result import ChannelResult, Passage, Reason, Result, Segment, Verdict
from parakh.detection.scorers import NOTHING
from parakh.detection.verdicts import Findings, worst

LEAST_SPEECH_S = 0.3  # less is a cluck or a drum that passed for a syllable
CLIPPED_ABOVE = 0.01
MOST_LOST = 0.1  # past this, what a decoder makes up could pass for synthesis
LONGEST_UNHEARD_S = 1.0  # enough for a verdict of its own, so `real` is withheld
MOST_UNREAD_BYTES = 2000  # that second as a voice note: unread bytes could be in any codec
SUSPECT_ABOVE = 0.9  # a stretch too short to judge withholds `real` if it sounds this synthetic
CHANNEL, START = attrgetter("channel"), attrgetter("start_s")

Judge = Callable[[Iterator[Samples], OnSegment], Findings]


@dataclass(frozen=True)
class JudgedTrack:
    findings: Findings
    conditioner: Conditioner
    lost_fraction: float
    number: int = 0
    first_channel: int = 0  # channels are numbered on from track to track

    @classmethod
    def of_samples(cls, findings: Findings, conditioner: Conditioner) -> JudgedTrack:
        """For sound that came as samples, and so is one track that lost only what was invalid."""
        invalid_s = conditioner.invalid_s
        return cls(findings, conditioner, invalid_s and invalid_s / conditioner.duration_s)

    def channels(self) -> Iterator[ChannelResult]:
        """Its results, less those that rest on too much damage."""
        duration_s = self.conditioner.duration_s
        for result in self.findings.channels:
            invalid_s = self.conditioner.channel_invalid_s[result.channel - self.first_channel]
            lost = max(self.lost_fraction, invalid_s / duration_s)
            if lost > MOST_LOST or (result.verdict == Verdict.REAL and _matters(lost, duration_s)):
                result = replace(result, verdict=Verdict.INCONCLUSIVE, resembles=None)
            yield replace(result, track=self.number)


def _matters(lost_fraction: float, duration_s: float) -> bool:
    """Whether so much is unheard that it could hide a synthetic voice."""
    return lost_fraction > MOST_LOST or lost_fraction * duration_s >= LONGEST_UNHEARD_S


def judge_track(
    judge: Judge,
    stretches: Iterator[Iterator[Samples]],
    first_channel: int,
    span: Span,
    on_segment: OnSegment,
) -> Findings:
    """The judge starts afresh on each stretch, so a channel can have several results."""
    whole, start, end = Findings(), 0, 0

    def counted(stretch: Iterator[Samples]) -> Iterator[Samples]:
        nonlocal end
        for block in stretch:
            end += len(block)
            yield block

    def placed[Placed: (Segment, Passage)](part: Placed) -> Placed:
        return moved(part, max(start / SAMPLE_RATE_HZ, span.start_s), first_channel)

    for stretch in stretches:
        start = end
        blocks = counted(stretch) if span == WHOLE else within(counted(stretch), [span], start)
        found = judge(blocks, lambda segment: on_segment(placed(segment)))
        channels = (replace(c, channel=c.channel + first_channel) for c in found.channels)
        whole = Findings(
            whole.speech + found.speech,
            (*whole.segments, *map(placed, found.segments)),
            (*whole.passages, *map(placed, found.passages)),
            (*whole.channels, *channels),
        )
    return whole


def moved[Placed: (Segment, Passage)](
    part: Placed, offset_s: float, first_channel: int = 0
) -> Placed:
    return replace(
        part,
        start_s=round(part.start_s + offset_s, 3),
        end_s=round(part.end_s + offset_s, 3),
        channel=part.channel + first_channel,
    )


def deciding_channels(tracks: Sequence[JudgedTrack]) -> list[ChannelResult]:
    """One result for each channel with enough speech to count, or else for the best there is."""
    results = [result for track in tracks for result in track.channels()]
    enough = [result for result in results if Reason.TOO_SHORT not in result.reasons]
    if not enough:
        return [max(results, key=lambda result: result.speech_s)]
    doubts = [
        replace(result, reasons=(Reason.SUSPECT_PASSAGE,))
        for result in results
        if result not in enough and result.probability_fake > SUSPECT_ABOVE
    ]
    by_channel = groupby(sorted(enough + doubts, key=CHANNEL), CHANNEL)
    return [_of_stretches(list(own)) for _, own in by_channel]


def _of_stretches(results: Sequence[ChannelResult]) -> ChannelResult:
    result = replace(worst(results), speech_s=round(sum(each.speech_s for each in results), 3))
    if {Verdict.REAL, Verdict.FAKE} <= {each.verdict for each in results}:
        return replace(result, reasons=_with(Reason.PARTLY_SYNTHETIC, result.reasons))
    return result


def _with(reason: Reason, reasons: tuple[Reason, ...]) -> tuple[Reason, ...]:
    return reasons if reason in reasons else (*reasons, reason)


def conclude(name: str, tracks: Sequence[JudgedTrack], model: ModelInfo, triage: bool) -> Result:
    duration_s = max(track.conditioner.duration_s for track in tracks)
    clipped_fraction = round(max(track.conditioner.clipped_fraction for track in tracks), 5)
    damaged = any(t.lost_fraction or t.conditioner.channel_invalid_s.any() for t in tracks)
    result = Result(
        path=name,
        duration_s=round(duration_s, 3),
        speech_s=0.0,
        synthetic_s=0.0,
        verdict=Verdict.NO_SPEECH,
        reasons=(Reason.DAMAGED,) if damaged else (),
        quality=Quality(None, None, clipped_fraction),
        model=model,
    )
    whole = sum((track.findings.speech for track in tracks), NOTHING)
    if whole.speech_s < LEAST_SPEECH_S:
        return result
    channels = deciding_channels(tracks)
    passages = sorted((each for track in tracks for each in track.findings.passages), key=START)
    fake = {each.channel for each in channels if each.verdict == Verdict.FAKE}
    synthetic_s = sum(each.end_s - each.start_s for each in passages if each.channel in fake)
    channel, separate = worst(channels), len(channels) > 1
    segments = (segment for track in tracks for segment in track.findings.segments)
    notes = {
        Reason.CLIPPED: clipped_fraction > CLIPPED_ABOVE,
        Reason.SEPARATE_CHANNELS: separate,
        Reason.TRIAGE: triage,
    }
    return replace(
        result,
        speech_s=round(min(whole.speech_s, duration_s), 3),
        verdict=channel.verdict,
        score=channel.score,
        probability_fake=channel.probability_fake,
        segments=tuple(sorted(segments, key=START)),
        passages=tuple(passages),
        synthetic_s=round(min(float(synthetic_s), duration_s), 3),
        resembles=channel.resembles,
        reasons=(*channel.reasons, *result.reasons, *filter(notes.get, notes)),
        quality=Quality(round(whole.snr_db, 1), round(whole.bandwidth_hz), clipped_fraction),
        channels=tuple(channels) if separate or channel.track else None,
    )


def with_unheard(result: Result, lost_fraction: float, unread_bytes: int) -> Result:
    """Sound that was not heard can withhold `real` and `no_speech`. It never clears a fake.

    `lost_fraction` is the most that any track lost in decoding.
    """
    reasons = result.reasons
    if lost_fraction or unread_bytes:
        reasons = _with(Reason.DAMAGED, reasons)
    could_hide = unread_bytes >= MOST_UNREAD_BYTES or _matters(
        lost_fraction, result.duration_s or 0
    )
    withheld = could_hide and result.verdict != Verdict.FAKE
    return replace(
        result, verdict=Verdict.INCONCLUSIVE if withheld else result.verdict, reasons=reasons
    )


def as_excerpt(result: Result, span: Span) -> Result:
    if excerpt := span.excerpt_of(result.duration_s or 0):
        return replace(result, excerpt=excerpt, reasons=(*result.reasons, Reason.EXCERPT))
    return result
