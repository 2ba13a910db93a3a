"""Opening a media file as a file and nothing more, or saying why it cannot be opened.

PyAV bundles FFmpeg, so users install none. FFmpeg gets bytes and no name: content alone picks
the format, and a name with a colon cannot pass for a protocol.
"""

import io
import os
import stat
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer

from parakh.audio.lengths import riff_tags_are_absurd, wav_runs_on
from parakh.errors import ErrorCode, ParakhError

Source = str | os.PathLike[str] | BinaryIO

# Self-contained formats only: playlists and scripts (hls, concat, sdp) open what they name.
DEMUXERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dss,dts,eac3,flac,flv,loas,matroska,mov,mp3,mpeg,"
    "mpegts,nistsphere,ogg,qcp,rm,tta,voc,w64,wav,wv"
)
PLAYLIST_MARKS = (b"#extm3u", b"ffconcat", b"[playlist]")
ZIP_MARKS = (b"PK\3\4", b"PK\5\6", b"PK\7\x08")
RIFF = (b"wave", b"avi ")
WEB_PAGE_MARKS = (b"<!doctype html", b"<html", b"<head", b"<body")
GSM_FRAME = 33  # bytes, of which the first four bits are fixed
# What FFmpeg must be told of each. The suffix only picks the advice, once all else has failed.
RAW_FORMATS = {
    **dict.fromkeys([".ulaw", ".mulaw", ".ul", ".pcmu"], "-f mulaw -ar 8000"),
    **dict.fromkeys([".alaw", ".al", ".pcma"], "-f alaw -ar 8000"),
    **dict.fromkeys([".sln", ".pcm", ".raw"], "-f s16le -ar 8000"),
    ".sln16": "-f s16le -ar 16000",
    ".gsm": "-f gsm",
    ".g722": "-f g722",
    ".g729": "-f g729",
}

# A pipe's format is not known until it is open, so it gets the option that WAV needs.
warnings.filterwarnings("ignore", "The demuxer did not use these options: {'ignore_length'")


class _Nameless:
    """A binary file as FFmpeg should see it: without a name, and never raising in a seek."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        # read1 returns what a pipe has now, where read would wait for a full buffer.
        self.read = getattr(file, "read1", file.read)
        self.seekable = file.seekable
        self.tell = file.tell

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError, ValueError, OverflowError:  # a damaged header points anywhere
            return -1


@contextmanager
def open_binary(source: Source) -> Iterator[BinaryIO]:
    """A path opened for reading, or an open file as it is."""
    if not isinstance(source, str | os.PathLike):
        if isinstance(source, io.TextIOBase) or not hasattr(source, "seekable"):
            message = "Pass a path, a file opened with 'rb', or bytes as io.BytesIO(data)."
            raise ParakhError(ErrorCode.BAD_REQUEST, message)
        yield source
        return
    with ExitStack() as stack:
        try:
            if stat.S_ISCHR(Path(source).stat().st_mode):
                raise ParakhError(ErrorCode.UNREADABLE, "This is a device, not a file.")
            file = stack.enter_context(Path(source).open("rb"))
        except FileNotFoundError, NotADirectoryError, ValueError:
            raise ParakhError(ErrorCode.NOT_FOUND, "There is no such file.") from None
        except OSError as error:
            raise _unreadable(error) from None
        yield file


@contextmanager
def read_errors() -> Iterator[None]:
    """Turns a failing disk into a ParakhError."""
    try:
        yield
    except OSError as error:
        raise _unreadable(error) from None


def _unreadable(error: OSError) -> ParakhError:
    return ParakhError(ErrorCode.UNREADABLE, f"The file cannot be read: {error.strerror}.")


@cache
def _sound_decoders() -> str:
    decoders = []
    for name in av.codecs_available:
        with suppress(ValueError):  # an encoder
            decoders += [name] * (av.Codec(name).type == "audio")
    return ",".join(decoders)


def open_container(file: BinaryIO) -> InputContainer:
    options = {"format_whitelist": DEMUXERS, "protocol_whitelist": "none"}
    # While opening, FFmpeg would otherwise decode pictures, of any size, to learn about them.
    options["codec_whitelist"] = _sound_decoders()
    if file.seekable():
        if riff_tags_are_absurd(file):
            raise why_not(file)
        if wav_runs_on(file):
            options["ignore_length"] = "1"
        file.seek(0)
        if file.read(4) == b"RIFF":  # FFmpeg searches PCM for DTS at length, which takes 5 to 20 ms
            options["max_probe_packets"] = "4"
        file.seek(0)
    else:
        options |= {"ignore_length": "1", "probesize": "8192", "analyzeduration": "100000"}
    try:
        return av.open(_Nameless(file), "r", container_options=options)
    except av.FFmpegError, OSError:
        raise why_not(file) from None


def why_not(file: BinaryIO) -> ParakhError:
    if not file.seekable():
        return ParakhError(ErrorCode.NOT_AUDIO, "The pipe carried no audio that can be streamed.")
    file.seek(0)
    start = file.read(1024)
    if not (head := start.lower()):
        return ParakhError(ErrorCode.EMPTY, "The file is empty.")
    if b"#!silk" in head[:8]:
        message = (
            "This is a SILK voice message, as WeChat and QQ store them, which Parakh cannot "
            "decode. Convert it to WAV with a SILK decoder, or export it from the app."
        )
        return ParakhError(ErrorCode.UNSUPPORTED, message)
    if start.startswith(ZIP_MARKS):
        message = "This is a ZIP archive, not one recording. `parakh check` and the page open it."
        return ParakhError(ErrorCode.NOT_AUDIO, message)
    if any(mark in head for mark in WEB_PAGE_MARKS):
        message = "This is a web page, not a recording. Download the recording itself."
        return ParakhError(ErrorCode.WEB_PAGE, message)
    if any(mark in head for mark in PLAYLIST_MARKS):
        message = "This is a playlist, not a recording. The files that it names were not opened."
        return ParakhError(ErrorCode.NOT_AUDIO, message)
    if head[4:8] == b"ftyp":
        message = "The file is cut short or damaged: its MP4 index is missing. Download it again."
        return ParakhError(ErrorCode.DAMAGED, message)
    if head.startswith((b"oggs", b"flac", b"id3", b"\x1a\x45\xdf\xa3")) or head[8:12] in RIFF:
        return ParakhError(ErrorCode.DAMAGED, "The file's header is cut short or damaged.")
    is_gsm = len(start) > 8 * GSM_FRAME and all(byte >> 4 == 0xD for byte in start[::GSM_FRAME])
    suffix = ".gsm" if is_gsm else Path(str(getattr(file, "name", ""))).suffix.lower()
    if suffix in RAW_FORMATS:
        message = (
            "This looks like raw telephone audio, with no header to say how it is coded. "
            f"If so, convert it: ffmpeg {RAW_FORMATS[suffix]} -i FILE call.wav."
        )
        return ParakhError(ErrorCode.UNSUPPORTED, message)
    return ParakhError(ErrorCode.NOT_AUDIO, "This is not an audio or video file of a known kind.")
