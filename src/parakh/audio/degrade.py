"""The one channel simulator: for training, robustness figures, the study and `parakh degrade`.

An effect maps 16 kHz mono samples to as many samples, aligned in time. A channel is a chain of
effects, written `reverb:0.4+noise:15+opus:16`.
"""

import io
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import fft, signal

from parakh.audio import SAMPLE_RATE_HZ, Samples, rms
from parakh.audio.decode import open_recording
from parakh.audio.encode import Encoding, encode
from parakh.errors import ErrorCode, ParakhError

NYQUIST_HZ = SAMPLE_RATE_HZ // 2
PACKET = SAMPLE_RATE_HZ // 50


def _through(samples: Samples, encoding: Encoding, delay: int = 0) -> Samples:
    """Encode and decode. `delay` is the codec's, where its container does not record it."""
    headroom = max(float(np.abs(samples).max()) / 0.95, 1.0)
    padded = np.pad(samples / headroom, (0, 2 * PACKET + delay))
    with open_recording(io.BytesIO(encode(padded, encoding))) as recording:
        decoded = np.concatenate(list(recording.blocks()))[delay:, 0]
    return np.pad(decoded, (0, max(len(samples) - len(decoded), 0)))[: len(samples)] * headroom


def _opus(samples: Samples, kbps: float, rng: Generator) -> Samples:
    options = {"application": str(rng.choice(["voip", "audio"])), "compression_level": "5"}
    return _through(samples, Encoding("ogg", "libopus", SAMPLE_RATE_HZ, int(kbps * 1000), options))


def _mp3(samples: Samples, kbps: float, rng: Generator) -> Samples:
    rate_hz = 16_000 if kbps < 32 else 24_000 if kbps < 64 else 44_100
    return _through(samples, Encoding("mp3", "libmp3lame", rate_hz, int(kbps * 1000)))


def _aac(samples: Samples, kbps: float, rng: Generator) -> Samples:
    rate_hz = 16_000 if kbps < 48 else 32_000
    return _through(
        samples, Encoding("mp4", "aac", rate_hz, int(kbps * 1000), {"aac_coder": "fast"})
    )


def _mulaw(samples: Samples, _: float, rng: Generator) -> Samples:
    return _through(samples, Encoding("wav", "pcm_mulaw", 8_000))


def _g722(samples: Samples, _: float, rng: Generator) -> Samples:
    return _through(samples, Encoding("wav", "g722"), delay=22)


def _g723(samples: Samples, _: float, rng: Generator) -> Samples:
    return _through(samples, Encoding("wav", "g723_1", 8_000, 6_300), delay=120)


def _recompress(samples: Samples, times: float, rng: Generator) -> Samples:
    for turn in range(round(times)):
        codec, kbps = [(_opus, 24), (_aac, 32), (_mp3, 32)][turn % 3]
        samples = codec(samples, kbps, rng)
    return samples


def _shaped(samples: np.ndarray, gain_db: Callable[[np.ndarray], np.ndarray]) -> Samples:
    size = fft.next_fast_len(len(samples) + 512, real=True)
    gains = 10 ** (gain_db(fft.rfftfreq(size, 1 / SAMPLE_RATE_HZ).astype(np.float32)) / 20)
    return fft.irfft(fft.rfft(samples, size) * gains.astype(np.float32), size)[: len(samples)]


def _random_curve(spread_db: float, rng: Generator) -> Callable[[np.ndarray], np.ndarray]:
    knots_hz = np.linspace(0, np.sqrt(NYQUIST_HZ), rng.integers(3, 12)) ** 2
    gains_db = rng.uniform(-spread_db, spread_db, len(knots_hz))
    return lambda hz: np.interp(hz, knots_hz, gains_db)


def _lowpass(samples: Samples, edge_hz: float, rng: Generator) -> Samples:
    return _shaped(samples, lambda hz: np.interp(hz, [0.94 * edge_hz, 1.06 * edge_hz], [0, -100]))


def _highpass(samples: Samples, edge_hz: float, rng: Generator) -> Samples:
    sections = signal.butter(rng.integers(1, 5), edge_hz, "high", fs=SAMPLE_RATE_HZ, output="sos")
    return signal.sosfilt(sections, samples)


def _equalise(samples: Samples, spread_db: float, rng: Generator) -> Samples:
    return _shaped(samples, _random_curve(spread_db, rng))


def add_noise(samples: Samples, noise: Samples, snr_db: float) -> Samples:
    noise = np.resize(noise, len(samples))
    return samples + noise * np.float32(rms(samples) / rms(noise) * 10 ** (-snr_db / 20))


def _noise(samples: Samples, snr_db: float, rng: Generator) -> Samples:
    slope_db, bumps = rng.uniform(0, 6), _random_curve(4, rng)  # white to brown, by the octave
    white = rng.standard_normal(len(samples), np.float32)
    noise = _shaped(white, lambda hz: bumps(hz) - slope_db * np.log2(np.maximum(hz, 150) / 150))
    return add_noise(samples, noise, snr_db)


def _reverb(samples: Samples, rt60_s: float, rng: Generator) -> Samples:
    time_s = np.arange(int(rt60_s * SAMPLE_RATE_HZ)) / SAMPLE_RATE_HZ
    # Reflections start sparse and thicken with the square of time.
    arrives = rng.random(len(time_s)) < 0.02 + (time_s / 0.04) ** 2
    tail = rng.standard_normal(len(time_s)) * arrives * 10 ** (-3 * time_s / rt60_s)
    tail = signal.lfilter([1], [1, -rng.uniform(0, 0.7)], tail)  # walls absorb the treble
    response = tail / (np.linalg.norm(tail) + 1e-9) * 10 ** (-rng.uniform(0, 18) / 20)
    response[0] = 1
    wet = signal.fftconvolve(samples, response.astype(np.float32))[: len(samples)]
    return wet * (rms(samples) / rms(wet))


def _clip(samples: Samples, percent: float, rng: Generator) -> Samples:
    limit = np.percentile(np.abs(samples), 100 - percent)
    return np.clip(samples, -limit, limit)


def _lose_packets(samples: Samples, percent: float, rng: Generator) -> Samples:
    kept = rng.random(len(samples) // PACKET + 1) >= percent / 100
    return samples * np.repeat(kept, PACKET)[: len(samples)]


def _denoise(samples: Samples, depth_db: float, rng: Generator) -> Samples:
    """Spectral subtraction, as phones and editors apply to real speech."""
    padded = np.pad(samples, (0, 512))
    spectrum = signal.stft(padded, nperseg=512)[2]
    power = np.abs(spectrum) ** 2
    floor = 6 * np.percentile(power, 15, axis=1, keepdims=True)
    smooth = signal.lfilter([0.6], [1, -0.4], power, axis=1)
    gains = np.maximum(1 - floor / (smooth + 1e-20), 10 ** (-depth_db / 20))
    return signal.istft(spectrum * gains, nperseg=512)[1][: len(samples)]


def _replay(samples: Samples, _: float, rng: Generator) -> Samples:
    """A phone's loudspeaker, a room, and another phone's microphone."""
    thin = _equalise(_highpass(samples, rng.uniform(250, 700), rng), 8, rng)
    drive = rng.uniform(0.5, 2) / (np.abs(thin).max() + 1e-9)
    heard = _reverb(np.tanh(thin * drive), rng.uniform(0.2, 0.6), rng)
    return _noise(heard * (rms(samples) / rms(heard)), rng.uniform(20, 35), rng)


@dataclass(frozen=True)
class Effect:
    apply: Callable[[Samples, float, Generator], Samples]
    meaning: str
    default: float = 0
    limits: tuple[float, float] = (0, 0)


EFFECTS = {
    "clean": Effect(lambda samples, _, rng: samples, "no change"),
    "opus": Effect(_opus, "Opus, kbit/s", 16, (6, 128)),
    "mp3": Effect(_mp3, "MP3, kbit/s", 32, (8, 320)),
    "aac": Effect(_aac, "AAC, kbit/s", 32, (12, 128)),
    "mulaw": Effect(_mulaw, "G.711 µ-law at 8 kHz"),
    "g722": Effect(_g722, "G.722 wideband telephony"),
    "g723": Effect(_g723, "G.723.1 at 6.3 kbit/s, a speech coder akin to AMR"),
    "recompress": Effect(_recompress, "Opus, AAC and MP3 in turn, times", 3, (1, 20)),
    "lowpass": Effect(_lowpass, "upper band edge, Hz", 4000, (500, NYQUIST_HZ)),
    "highpass": Effect(_highpass, "lower band edge, Hz", 300, (10, 2000)),
    "noise": Effect(_noise, "coloured noise, SNR in dB", 15, (-20, 80)),
    "reverb": Effect(_reverb, "a room, RT60 in s", 0.4, (0.05, 3)),
    "eq": Effect(_equalise, "a random equaliser, ± dB", 6, (0, 30)),
    "clip": Effect(_clip, "clipping, percent of samples", 1, (0, 50)),
    "loss": Effect(_lose_packets, "lost 20 ms packets, percent", 3, (0, 50)),
    "denoise": Effect(_denoise, "noise suppression, depth in dB", 10, (0, 60)),
    "replay": Effect(_replay, "a loudspeaker in a room"),
}


@dataclass(frozen=True)
class Channel:
    steps: tuple[tuple[str, float], ...]

    @classmethod
    def parse(cls, text: str) -> "Channel":
        return cls(tuple(_parse_step(step) for step in text.lower().split("+")))

    def __call__(self, samples: Samples, rng: Generator | None = None) -> Samples:
        """Without `rng` the audio seeds the chance effects, so that a run can be repeated."""
        rng = rng or np.random.default_rng(zlib.crc32(samples[:NYQUIST_HZ].tobytes()))
        for name, amount in self.steps:
            if len(samples):
                samples = EFFECTS[name].apply(samples, amount, rng).astype(np.float32, copy=False)
        return samples


def _parse_step(text: str) -> tuple[str, float]:
    name, _, amount = (part.strip() for part in text.partition(":"))
    if name not in EFFECTS:
        message = f"There is no effect {name!r}. Choose from: {', '.join(EFFECTS)}."
        raise ParakhError(ErrorCode.BAD_REQUEST, message)
    effect = EFFECTS[name]
    low, high = effect.limits
    try:
        value = float(amount or effect.default)
    except ValueError:
        value = np.nan
    if not low <= value <= high:
        takes = f"a number from {low} to {high} ({effect.meaning})" if high else "no number"
        raise ParakhError(ErrorCode.BAD_REQUEST, f"The effect {name} takes {takes}.")
    return name, value
