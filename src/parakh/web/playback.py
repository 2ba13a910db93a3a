"""A copy of any recording that every browser can play, for those that need one."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from parakh.audio import Samples
from parakh.audio.container import open_container
from parakh.audio.encode import Encoding, encode_to

# A constant bit rate lets a browser seek exactly.
MP3 = Encoding("mp3", "libmp3lame", bit_rate=48_000, options={"compression_level": "7"})
ANTIPHASE_CORRELATION = -0.5
BROWSER_CODECS = ("aac", "flac", "mp3", "opus", "pcm_", "vorbis")


def needs_copy(file: BinaryIO) -> bool:
    """A browser may play a video whose sound it cannot decode, silently and without an error."""
    with open_container(file) as container:
        decoders = [stream.codec_context for stream in container.streams.audio]
        return not all(
            each and each.codec.canonical_name.startswith(BROWSER_CODECS) for each in decoders
        )


def write_playable(blocks: Iterable[Samples], file: BinaryIO) -> None:
    encode_to(file, map(_mix, blocks), MP3)


def _mix(block: Samples) -> Samples:
    """All channels, with any that would cancel the loudest turned over first."""
    products = block.T.astype(np.float64) @ block
    energy = products.diagonal()
    loudest = energy.argmax()
    cancels = products[loudest] < ANTIPHASE_CORRELATION * np.sqrt(energy * energy[loudest])
    return (block @ np.where(cancels, -1, 1) / block.shape[1]).astype(np.float32)
