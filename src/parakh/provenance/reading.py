"""From a file's bytes to its hash, its form, and what it says of its origin."""

import hashlib
import io
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import BinaryIO

from av.container import InputContainer

from parakh.audio.container import open_container, read_errors
from parakh.audio.lengths import riff_chunks
from parakh.audio.packets import format_of
from parakh.errors import ParakhError
from parakh.provenance.credentials import MARKS, read_credentials
from parakh.provenance.result import FileInfo, Provenance, shortened
from parakh.provenance.tags import SEARCHED_CHARACTERS, declarations_in
from parakh.watchdog import pulse

BLOCK_BYTES = 2**20
PIPE_KEPT_BYTES = 2**24
MOST_TAGS, MOST_TAGS_SEARCHED, MOST_DECLARATIONS = 64, 1000, 8
OVERLAP = max(map(len, MARKS))

Tags = list[tuple[str, str]]


class Digest:
    """Is fed a file from its first byte. Few files have credentials, and only those load C2PA."""

    def __init__(self) -> None:
        self._hash, self._tail = hashlib.sha256(), b""
        self.size_bytes = 0
        self.has_credentials = False

    @classmethod
    def of(cls, file: BinaryIO) -> Digest:
        digest = cls()
        with read_errors():
            file.seek(0)
            while block := file.read(BLOCK_BYTES):
                pulse()
                digest.add(block)
        return digest

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()

    def add(self, block: bytes) -> None:
        self._hash.update(block)
        self.size_bytes += len(block)
        joint = self._tail + block[:OVERLAP]
        self.has_credentials |= any(mark in block or mark in joint for mark in MARKS)
        self._tail = (self._tail + block[-OVERLAP:])[-OVERLAP:]


class DigestedPipe(io.RawIOBase):
    """A pipe is read once, so it is hashed as it passes, and its start is kept."""

    def __init__(self, pipe: BinaryIO) -> None:
        self._read = getattr(pipe, "read1", pipe.read)
        self.digest, self.start = Digest(), io.BytesIO()

    def read(self, count: int = BLOCK_BYTES) -> bytes:
        block = self._read(count)
        self.start.write(block[: max(PIPE_KEPT_BYTES - self.digest.size_bytes, 0)])
        self.digest.add(block)
        return block


def read_file(file: BinaryIO) -> tuple[FileInfo, Provenance | None]:
    """Of a seekable file, or a DigestedPipe that has ended. None if it says nothing of itself."""
    if isinstance(file, DigestedPipe):
        digest, is_whole = file.digest, file.digest.size_bytes <= PIPE_KEPT_BYTES
        file = file.start
    else:
        digest, is_whole = Digest.of(file), True
    info, tags = FileInfo(digest.sha256, digest.size_bytes), _aigc_chunks(file)
    # The decoder leaves out the tags around a file, so it is opened once more, with them.
    with suppress(ParakhError), open_container(file) as container:
        info = _with_form(info, container)
        for holder in (container, *container.streams):
            tags += holder.metadata.items()
    tags = tags[:MOST_TAGS_SEARCHED]
    signed = read_credentials(file, is_whole=is_whole) if digest.has_credentials else Provenance()
    declarations = dict.fromkeys([*signed.declarations, *declarations_in(tags)])
    provenance = replace(signed, declarations=tuple(islice(declarations, MOST_DECLARATIONS)))
    return replace(info, tags=_listed(tags)), None if provenance == Provenance() else provenance


def _with_form(info: FileInfo, container: InputContainer) -> FileInfo:
    info = replace(info, container=format_of(container))
    best = container.streams.best("audio")
    sound = next((each for each in container.streams.audio if each is best), None)
    if sound is None or (codec := sound.codec_context) is None:
        return info
    whole_bps = container.bit_rate if len(container.streams) == 1 else None
    return replace(
        info,
        codec=codec.codec.canonical_name,
        bit_rate_bps=codec.bit_rate or whole_bps or None,
        sample_rate_hz=codec.sample_rate or None,
        channels=codec.channels or None,
    )


def _aigc_chunks(file: BinaryIO) -> Tags:
    """FFmpeg passes over the RIFF chunks that it does not know."""
    return [
        ("AIGC", file.read(min(length, SEARCHED_CHARACTERS)).decode(errors="replace").strip("\0"))
        for name, _, length in riff_chunks(file)
        if name == b"AIGC"
    ]


def _listed(tags: Iterable[tuple[str, str]]) -> dict[str, str]:
    """A container and its tracks often use the same name."""
    values: dict[str, dict[str, None]] = {}
    for name, value in tags:
        values.setdefault(shortened(name), {})[value] = None
    return {name: shortened("; ".join(own)) for name, own in islice(values.items(), MOST_TAGS)}
