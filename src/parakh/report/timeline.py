"""A result's segments as the stretches that a listener would pick out, and a ruler for them."""

from collections.abc import Iterable
from dataclasses import replace

from parakh.detection.result import Reason, Result, Segment, Verdict

LONGEST_GAP_S = 0.6  # a breath does not end a passage
SUSPECT_ABOVE = 2 / 3
MOST_TICKS = 7
TICK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)


def join_segments(segments: Iterable[Segment]) -> list[Segment]:
    """Neighbours of one channel and verdict as one, with the highest probability among them."""
    joined: list[Segment] = []
    for segment in sorted(segments, key=lambda each: (each.channel, each.start_s)):
        if joined and _continues(joined[-1], segment):
            last = joined[-1]
            joined[-1] = replace(
                last,
                end_s=max(last.end_s, segment.end_s),
                probability_fake=max(last.probability_fake, segment.probability_fake),
            )
        else:
            joined.append(segment)
    return sorted(joined, key=lambda each: each.start_s)


def _continues(before: Segment, after: Segment) -> bool:
    alike = (before.channel, before.verdict) == (after.channel, after.verdict)
    return alike and after.start_s - before.end_s <= LONGEST_GAP_S


def suspect_passages(result: Result) -> list[Segment]:
    """Those that sound synthetic and, unless the whole is real, the undecided that lean so."""
    # Where the detector itself doubts a passage, some mark must show which.
    lean = 0.5 if Reason.SUSPECT_PASSAGE in result.reasons else SUSPECT_ABOVE

    def is_suspect(segment: Segment) -> bool:
        leans_fake = segment.probability_fake > lean and result.verdict is not Verdict.REAL
        return segment.verdict is Verdict.FAKE or leans_fake

    return join_segments(filter(is_suspect, result.segments))


def ticks_s(duration_s: float) -> range:
    """Round times, stopping where a label would run off the end."""
    fitting = (step for step in TICK_STEPS_S if duration_s / step <= MOST_TICKS)
    return range(0, int(duration_s * 0.92) + 1, next(fitting, TICK_STEPS_S[-1]))


def clock(time_s: float, decimals: int = 0) -> str:
    """Such as 0:07, 0:07.4 or 1:02:03."""
    minutes, seconds = divmod(round(time_s, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    tail = f"{seconds:0{3 + decimals if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"
