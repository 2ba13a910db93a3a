"""Holding a file's size against its own structure, where FFmpeg would not report a mismatch."""

import os
import struct
from collections.abc import Callable, Iterator
from typing import BinaryIO

MOST_RIFF_CHUNKS = 1000  # silence after a wrong length reads as endless empty chunks
LARGEST_RIFF_TAGS = 2**24
LARGEST_OGG_PAGE = 65_307
OGG_PAGE_HEADER = 27


def wav_data_overrun(file: BinaryIO) -> int:
    """Bytes of sound beyond (+) or short of (-) the length in a WAV header; 0 for other files.

    A recorder that was stopped abruptly leaves an early length in the header, and FFmpeg would
    then silently drop the rest.
    """
    size = file.seek(0, os.SEEK_END)
    for name, start, length in _riff_chunks(file):
        if name == b"data":
            end = file.seek(start + length + length % 2)
            tag = file.read(4)
            another_chunk = tag.rstrip(b" _").isalnum() or tag[:3] in (b"ID3", b"TAG")
            placeholder = length >= 0x7FFF0000
            return 0 if another_chunk or placeholder or abs(size - end) < 8 else size - end
    return 0


def riff_tags_are_absurd(file: BinaryIO) -> bool:
    """FFmpeg allocates whatever the tags of a WAV or AVI file claim to need, up to 2 GB."""
    return any(
        name == b"LIST" and length > LARGEST_RIFF_TAGS and file.read(4) == b"INFO"
        for name, _, length in _riff_chunks(file)
    )


def _riff_chunks(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """Each chunk's name, start and length, with the file at that start."""
    file.seek(0)
    if file.read(12)[:4] != b"RIFF":
        return
    for _ in range(MOST_RIFF_CHUNKS):
        if len(header := file.read(8)) < 8:
            return
        name, length = struct.unpack("<4sI", header)
        start = file.tell()
        yield name, start, length
        file.seek(start + length + length % 2)


def _ogg_ends_early(file: BinaryIO) -> bool:
    """Whether the last page is incomplete. Many recorders never mark a last page as the last."""
    file.seek(max(file.seek(0, os.SEEK_END) - LARGEST_OGG_PAGE, 0))
    _, mark, rest = file.read().rpartition(b"OggS\0")
    page = mark + rest
    if len(page) < OGG_PAGE_HEADER:
        return True
    body = OGG_PAGE_HEADER + page[OGG_PAGE_HEADER - 1]
    return len(page) < body + sum(page[OGG_PAGE_HEADER:body])


def _caf_ends_early(file: BinaryIO) -> bool:
    size = file.seek(0, os.SEEK_END)
    file.seek(8)
    while len(header := file.read(12)) == 12:
        _, length = struct.unpack(">4sq", header)
        if length <= 0 or length > size - file.tell():
            return length > 0  # -1 means "to the end"
        file.seek(length, os.SEEK_CUR)
    return False


def _w64_ends_early(file: BinaryIO) -> bool:
    file.seek(16)
    return 2**62 > int.from_bytes(file.read(8), "little") > file.seek(0, os.SEEK_END)


# By FFmpeg's name for the format.
ENDS_EARLY: dict[str, Callable[[BinaryIO], bool]] = {
    "wav": lambda file: wav_data_overrun(file) < 0,
    "ogg": _ogg_ends_early,
    "caf": _caf_ends_early,
    "w64": _w64_ends_early,
}
