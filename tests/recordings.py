"""Real encoded files, made on the spot."""

import io
import shutil
import subprocess
from functools import cache

import av
import numpy as np
import pytest
import soxr

from parakh.audio.decode import open_recording
from parakh.audio.passages import read_mono

RATE_HZ = 16_000
LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1", 16: "hexadecagonal"}
# Container, codec, sample rate.
FORMS = {
    "wav-u8": ("wav", "pcm_u8", 11_025),
    "wav-16": ("wav", "pcm_s16le", 16_000),
    "wav-24": ("wav", "pcm_s24le", 192_000),
    "wav-32": ("wav", "pcm_s32le", 44_100),
    "wav-float": ("wav", "pcm_f32le", 22_050),
    "wav-double": ("wav", "pcm_f64le", 32_000),
    "wav-alaw": ("wav", "pcm_alaw", 8_000),
    "wav-mulaw": ("wav", "pcm_mulaw", 8_000),
    "wav-ima": ("wav", "adpcm_ima_wav", 22_050),
    "wav-ms": ("wav", "adpcm_ms", 22_050),
    "w64": ("w64", "pcm_s16le", 48_000),
    "mp3": ("mp3", "libmp3lame", 44_100),
    "opus": ("ogg", "libopus", 48_000),
    "ogg-flac": ("ogg", "flac", 16_000),
    "m4a": ("ipod", "aac", 44_100),
    "alac": ("ipod", "alac", 44_100),
    "aac": ("adts", "aac", 24_000),
    "3gp": ("3gp", "aac", 16_000),
    "flac": ("flac", "flac", 96_000),
    "wma": ("asf", "wmav2", 44_100),
    "aiff": ("aiff", "pcm_s16be", 44_100),
    "au": ("au", "pcm_mulaw", 8_000),
    "caf": ("caf", "pcm_s16le", 48_000),
    "webm": ("webm", "libopus", 48_000),
    "ts": ("mpegts", "aac", 48_000),
}


def tone(duration_s, hz=440):
    time_s = np.arange(round(duration_s * RATE_HZ)) / RATE_HZ
    return (0.3 * np.sin(2 * np.pi * hz * time_s)).astype(np.float32)


@cache
def spoken(text="Please call me back before the shop closes this evening, it is rather urgent"):
    if not shutil.which("espeak-ng"):
        pytest.skip("install espeak-ng, which speaks the test sentences")
    done = subprocess.run(["espeak-ng", "--stdout", text], capture_output=True, check=True)
    return read_mono(io.BytesIO(done.stdout))


def encoded(samples, container="wav", codec="pcm_s16le", rate_hz=RATE_HZ, picture=None):
    """`samples` are (samples,) or (samples, channels) at 16 kHz. `picture` is cover or video."""
    block = soxr.resample(samples.reshape(len(samples), -1), RATE_HZ, rate_hz)
    layout = LAYOUTS.get(block.shape[1], f"{block.shape[1]}c")
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec, rate_hz, layout=layout)
        stream.bit_rate = 64_000
        if picture:
            _add_picture(output, picture)
        frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "flt", layout)
        frame.sample_rate, frame.pts = rate_hz, 0
        for piece in _pieces(frame):
            output.mux(stream.encode(piece))
        output.mux(stream.encode(None))
    return file.getvalue()


def _pieces(frame):
    cutter = av.AudioResampler("flt", frame.layout, frame.rate, frame_size=4096)
    return [*cutter.resample(frame), *cutter.resample(None)]


def _add_picture(output, kind):
    stream = output.add_stream("png" if kind == "cover" else "mpeg4", 25, width=32, height=32)
    if kind == "cover":
        stream.pix_fmt, stream.disposition = "rgb24", av.stream.Disposition.attached_pic
    output.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
    output.mux(stream.encode(None))


def decoded(source):
    """All of a path's or of some bytes' samples, and the closed recording's findings."""
    with open_recording(io.BytesIO(source) if isinstance(source, bytes) else source) as recording:
        samples = np.concatenate(list(recording.blocks()))
        return samples, {"truncated": recording.truncated, "lost": recording.lost_fraction}
