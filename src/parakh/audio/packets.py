"""The packets of one part, with an account of the bytes that FFmpeg passed over."""

import re
from collections.abc import Iterator

import av
from av.container import InputContainer

from parakh.audio.lengths import LARGEST_OGG_PAGE, ogg_ends_early
from parakh.audio.parts import SCAN_BYTES, Part

SLACK_BYTES = 512  # page headers, padding and short tags
LARGEST_XING_FRAME = 2048
# All by FFmpeg's name for the format. These are frames and nothing else.
BARE_FORMATS = {"aac", "ac3", "amr", "dts", "eac3", "loas", "mp3"}
# In these, bytes between packets are sound that failed its checksum, or is of another kind.
DENSE_FORMATS = BARE_FORMATS | {"flac", "ogg"}
# In these such bytes can be side data, so time must be missing too.
RESYNCING_FORMATS, MISSING_S = {"flv", "matroska"}, 0.1
# These record how many samples they hold, and not how many bytes.
COUNTED_FORMATS, SHORTFALL_S = {"ape", "flac", "tta", "wv"}, 0.3
# How an index or tags after the last packet start: in RIFF and MP4, in Matroska, in ASF.
TRAILER = re.compile(
    rb"LIST|idx1|ix00|[iI][dD]3 |cue |moov|mfra|free|LYRICSBEGIN"
    rb"|\x1c\x53\xbb\x6b|\x12\x54\xc3\x67|\x11\x4d\x9b\x74|\x19\x41\xa4\x69|\x10\x43\xa7\x70"
    rb"|\x90\x08\0\x33"
)


def format_of(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def declared_duration_s(container: InputContainer) -> float:
    """Of the longest sound track; 0 if the header does not say."""
    streams = container.streams.audio
    known = [float(s.duration * s.time_base) for s in streams if s.duration and s.time_base]
    return max(known, default=(container.duration or 0) / av.time_base)


class Packets:
    """One pass over a part. Its findings are final when the pass ends."""

    def __init__(self, part: Part, container: InputContainer) -> None:
        self._part, self._container, self._format = part, container, format_of(container)
        self._slack_bytes = SLACK_BYTES
        self.truncated = False
        self.unread_bytes = 0
        self.other_sound_bytes = 0  # in the other sound tracks

    def of(self, stream: av.AudioStream) -> Iterator[av.Packet]:
        index, is_ogg = stream.index, self._format == "ogg"
        sound = {each.index for each in self._container.streams.audio}
        furthest = LARGEST_XING_FRAME if self._format in BARE_FORMATS else 0
        reached, before, last, aborted = 0, None, None, False
        try:
            for packet in self._container.demux():
                if not (size := packet.size):
                    continue
                # Packets of one Ogg page or Matroska block share its position.
                position = packet.pos
                if position is not None and (before is None or position != before.pos):
                    if furthest and position - furthest > self._slack_bytes:
                        self._count_skip(furthest, position, before, packet)
                    reached = position or 1
                if reached and (reached := reached + size) > furthest:
                    furthest = reached
                if is_ogg and size + SLACK_BYTES > self._slack_bytes:
                    self._slack_bytes = size + SLACK_BYTES  # a page can start within a packet
                before = packet
                if packet.stream_index == index:
                    yield (last := packet)
                elif packet.stream_index in sound:
                    self.other_sound_bytes += size
        except av.FFmpegError, IndexError:  # IndexError: damage that looks like a new stream
            aborted = True
        self._part.finish()
        self._count_end(furthest, last, aborted)

    def _count_skip(
        self, start: int, end: int, before: av.Packet | None, packet: av.Packet
    ) -> None:
        skips_time = before is not None and _end_s(packet) - _end_s(before) > MISSING_S
        if self._format in DENSE_FORMATS or (self._format in RESYNCING_FORMATS and skips_time):
            self._count(start, end)

    def _count_end(self, reached: int, last: av.Packet | None, aborted: bool) -> None:
        part = self._part
        end = part.declared_end
        if end and part.seekable():  # what is piped often has a length that was only a guess
            self.truncated = end > part.size + SLACK_BYTES
        elif self._format == "ogg":
            self.truncated = part.seekable() and ogg_ends_early(part.anew())
        elif self._format in COUNTED_FORMATS and last is not None and last.pts is not None:
            self.truncated = _end_s(last) < declared_duration_s(self._container) - SHORTFALL_S
        if self._format == "flac" and last is not None and last.duration:
            # Its parser hands over whatever follows as part of the last frame.
            channels = self._container.streams.audio[0].codec_context.channels
            reached -= max(last.size - 4 * channels * last.duration, 0)
        if not aborted:
            if not reached and (last is not None or part.seekable()):
                return  # this demuxer gives no positions, or there is only a header
            has_trailer = reached and TRAILER.search(part.peek(max(reached - 64, 0), 256))
            # Where the demuxer follows an index, the rest of the declared file is that index.
            is_indexed = self._format not in DENSE_FORMATS | RESYNCING_FORMATS
            is_indexed &= part.seekable() or self._format != "mov"
            if end and reached <= end <= part.size and (is_indexed or has_trailer):
                reached, has_trailer = end, TRAILER.search(part.peek(end, 16))
            if has_trailer:
                return
        # A cut leaves a piece of a page or a frame.
        if part.size - reached > (LARGEST_OGG_PAGE if self.truncated else self._slack_bytes):
            self._count(reached, part.size)

    def _count(self, start: int, end: int) -> None:
        self.unread_bytes += content_bytes(self._part, start, end)


def content_bytes(part: Part, start: int, end: int) -> int:
    """The bytes of a stretch, less those that only pad it."""
    total = 0
    for first in range(start, end, SCAN_BYTES):
        count = min(SCAN_BYTES, end - first)
        total += 0 if is_padding(part.peek(first, count)) else count
    return total


def is_padding(content: bytes) -> bool:
    return 4 * len(content.translate(None, b"\0\xff")) < len(content)


def _end_s(packet: av.Packet) -> float:
    return float(((packet.pts or 0) + (packet.duration or 0)) * (packet.time_base or 0))
