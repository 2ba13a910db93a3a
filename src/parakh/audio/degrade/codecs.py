"""Effects of storing and sending: the codecs themselves, and lost packets."""

import io
import subprocess

import numpy as np
import soxr
from numpy.random import Generator

from parakh.audio import SAMPLE_RATE_HZ, Samples
from parakh.audio.decode import open_recording
from parakh.audio.encode import Encoding, encode
from parakh.errors import ErrorCode, ParakhError

PACKET = SAMPLE_RATE_HZ // 50
TELEPHONE_RATE_HZ = 8_000
AMR_KBPS = np.array([4.75, 5.15, 5.9, 6.7, 7.4, 7.95, 10.2, 12.2])  # SoX numbers them from 0


def opus(samples: Samples, kbps: float, rng: Generator) -> Samples:
    application, effort = rng.choice(["voip", "audio"]), rng.choice([0, 2, 5, 10])
    options = {"application": str(application), "compression_level": str(effort)}
    return _through(samples, Encoding("ogg", "libopus", SAMPLE_RATE_HZ, int(kbps * 1000), options))


def mp3(samples: Samples, kbps: float, rng: Generator) -> Samples:
    rate_hz = 16_000 if kbps < 32 else 24_000 if kbps < 64 else 44_100
    # Matroska records the encoder's delay, which FFmpeg 9 writes wrongly in an MP3's own header.
    return _through(samples, Encoding("matroska", "libmp3lame", rate_hz, int(kbps * 1000)))


def aac(samples: Samples, kbps: float, rng: Generator) -> Samples:
    rate_hz = 16_000 if kbps < 32 else int(rng.choice([16_000, 24_000, 32_000, 44_100]))
    options = {"aac_coder": "fast"}
    return _through(samples, Encoding("mp4", "aac", rate_hz, int(kbps * 1000), options))


def mulaw(samples: Samples, _: float, rng: Generator) -> Samples:
    return _through(samples, Encoding("wav", "pcm_mulaw", TELEPHONE_RATE_HZ))


def g722(samples: Samples, _: float, rng: Generator) -> Samples:
    return _through(samples, Encoding("wav", "g722"), delay=22)


def g723(samples: Samples, _: float, rng: Generator) -> Samples:
    return _through(samples, Encoding("wav", "g723_1", TELEPHONE_RATE_HZ, 6_300), delay=120)


def amr(samples: Samples, kbps: float, rng: Generator) -> Samples:
    mode = np.abs(AMR_KBPS - kbps).argmin()
    return _through(samples, ["-t", "amr-nb", "-C", str(mode)], delay=80)


def gsm(samples: Samples, _: float, rng: Generator) -> Samples:
    return _through(samples, ["-t", "wav", "-e", "gsm-full-rate"])


def recompress(samples: Samples, times: float, rng: Generator) -> Samples:
    for turn in range(round(times)):
        codec, kbps = [(opus, 24), (aac, 32), (mp3, 32)][turn % 3]
        samples = codec(samples, kbps, rng)
    return samples


def lose_packets(samples: Samples, percent: float, rng: Generator) -> Samples:
    kept = rng.random(len(samples) // PACKET + 1) >= percent / 100
    return samples * np.repeat(kept, PACKET)[: len(samples)]


def _through(samples: Samples, form: Encoding | list[str], delay: int = 0) -> Samples:
    """Encode and decode. `delay` is the codec's, where its container does not record it."""
    headroom = max(float(np.abs(samples).max()) / 0.95, 1.0)
    padded = np.pad(samples / headroom, (0, 2 * PACKET + delay))
    content = encode(padded, form) if isinstance(form, Encoding) else _sox(padded, form)
    with open_recording(io.BytesIO(content)) as recording:
        decoded = np.concatenate(list(recording.blocks()))[delay:, 0]
    return np.pad(decoded, (0, max(len(samples) - len(decoded), 0)))[: len(samples)] * headroom


def _sox(samples: Samples, options: list[str]) -> bytes:
    """PyAV decodes the mobile codecs, but has no encoders for them."""
    narrow = soxr.resample(samples, SAMPLE_RATE_HZ, TELEPHONE_RATE_HZ).astype(np.float32)
    raw = ["-t", "f32", "-r", str(TELEPHONE_RATE_HZ), "-c", "1", "-"]
    try:
        command = ["sox", "--no-dither", *raw, *options, "-"]
        return subprocess.run(
            command, input=narrow.tobytes(), capture_output=True, check=True
        ).stdout
    except FileNotFoundError, subprocess.CalledProcessError:
        message = "The effects amr and gsm need SoX with those formats, as Debian's sox has."
        raise ParakhError(ErrorCode.MISSING_EXTRA, message) from None
