"""Keeping only some spans of time from a stream of blocks."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from parakh.audio import SAMPLE_RATE_HZ, Samples
from parakh.errors import ErrorCode, ParakhError


@dataclass(frozen=True)
class Span:
    start_s: float = 0.0
    end_s: float = math.inf

    @classmethod
    def chosen(cls, start_s: float | None, end_s: float | None) -> Span:
        """From a user's two times, of which either may be missing."""
        span = cls(start_s or 0.0, math.inf if end_s is None else end_s)
        if not 0 <= span.start_s < span.end_s:
            message = "The start must be 0 or more seconds, and the end must come after it."
            raise ParakhError(ErrorCode.BAD_REQUEST, message)
        return span

    @property
    def settings(self) -> str:
        """For the end of a stamp."""
        return "" if self == WHOLE else f" start={self.start_s} end={self.end_s}"

    def excerpt_of(self, duration_s: float) -> Span | None:
        """What this leaves of a recording. None if that is all of it."""
        if self.start_s and self.start_s >= duration_s:
            end = f"the recording's end at {duration_s:g} s"
            raise ParakhError(
                ErrorCode.BAD_REQUEST, f"The start, {self.start_s:g} s, is past {end}."
            )
        if not self.start_s and self.end_s >= duration_s:
            return None
        return Span(self.start_s, min(self.end_s, duration_s))


WHOLE = Span()


def within(blocks: Iterable[Samples], spans: Sequence[Span], first: int = 0) -> Iterator[Samples]:
    """The parts inside the spans, which must be in order. `first` is the first block's sample.

    Every block is read, and gives at least an empty part.
    """
    for block in blocks:
        yield block[:0]
        for span in spans:
            if len(part := _cut(block, span, first, SAMPLE_RATE_HZ)):
                yield part
        first += len(block)


def tap_within(tap: Callable[[Samples, int], None], span: Span) -> Callable[[Samples, int], None]:
    """A tap that sees only the span. Its blocks come at the file's own rate."""
    done_s = 0.0

    def limited(block: Samples, rate_hz: int) -> None:
        nonlocal done_s
        if len(part := _cut(block, span, done_s * rate_hz, rate_hz)):
            tap(part, rate_hz)
        done_s += len(block) / rate_hz

    return limited


def _cut(block: Samples, span: Span, first: float, rate_hz: int) -> Samples:
    start, end = (
        round(min(max(time_s * rate_hz - first, 0), len(block)))
        for time_s in (span.start_s, span.end_s)
    )
    return block[start:end]
