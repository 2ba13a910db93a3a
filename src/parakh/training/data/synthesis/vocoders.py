"""Resynthesis of real speech: the same voice, words and room, through a machine."""

import warnings
from collections.abc import Callable
from functools import cache

import librosa
import numpy as np
import parselmouth
import soxr
import torch
from numpy.random import Generator
from scipy import signal

from parakh.audio import SAMPLE_RATE_HZ, Samples, rms
from parakh.audio.degrade import Channel

with warnings.catch_warnings(action="ignore"):  # it warns of its own use of pkg_resources
    import pyworld

MIMI = "kyutai/mimi"
MIMI_RATE_HZ = 24_000
TELEPHONE_CHANCE = 0.12
LPC_HOP, LPC_ORDER = 160, 20

Vocoder = Callable[[Samples, Generator], np.ndarray]


def _pitch(samples: np.ndarray, period_ms: float) -> tuple[np.ndarray, np.ndarray]:
    rough_hz, times_s = pyworld.dio(samples, SAMPLE_RATE_HZ, frame_period=period_ms)
    return pyworld.stonemask(samples, rough_hz, times_s, SAMPLE_RATE_HZ), times_s


def world(samples: Samples, rng: Generator) -> np.ndarray:
    wide = samples.astype(np.float64)
    f0_hz, times_s = _pitch(wide, 5.0)
    envelope = pyworld.cheaptrick(wide, f0_hz, times_s, SAMPLE_RATE_HZ)
    aperiodicity = pyworld.d4c(wide, f0_hz, times_s, SAMPLE_RATE_HZ)
    f0_hz *= rng.choice([1, rng.uniform(0.8, 1.25)])
    return pyworld.synthesize(f0_hz, envelope, aperiodicity, SAMPLE_RATE_HZ)


def griffin_lim(samples: Samples, rng: Generator) -> np.ndarray:
    size = int(rng.choice([512, 640, 768, 1024]))
    mels = librosa.filters.mel(
        sr=SAMPLE_RATE_HZ, n_fft=size, n_mels=int(rng.choice([80, 100, 128]))
    )
    magnitude = np.abs(librosa.stft(samples, n_fft=size))
    recovered = np.maximum(np.linalg.pinv(mels, rcond=1e-3) @ (mels @ magnitude), 0)
    return librosa.griffinlim(recovered, n_iter=int(rng.integers(16, 60)), rng=rng)


def lpc(samples: Samples, rng: Generator) -> np.ndarray:
    wide = samples.astype(np.float64) + 1e-6 * rng.standard_normal(len(samples))
    f0_hz = np.repeat(_pitch(wide, 1000 * LPC_HOP / SAMPLE_RATE_HZ)[0], LPC_HOP)[: len(wide)]
    pulses = np.diff(np.floor(np.cumsum(f0_hz / SAMPLE_RATE_HZ)), prepend=0)
    noise = rng.standard_normal(len(wide))
    source = np.where(f0_hz > 0, pulses + 0.02 * noise, noise)
    flattened = signal.lfilter([1, -0.95], [1], wide)
    taper = signal.get_window("hann", 2 * LPC_HOP)
    out = np.zeros(len(wide))
    for start in range(2 * LPC_HOP, len(wide) - 2 * LPC_HOP, LPC_HOP):
        span = slice(start, start + 2 * LPC_HOP)
        poles = librosa.lpc(flattened[span] * taper, order=LPC_ORDER)
        rung = signal.lfilter([1], poles, source[start - 2 * LPC_HOP : span.stop])[2 * LPC_HOP :]
        out[span] += rung * taper * rms(flattened[span]) / rms(rung)
    return signal.lfilter([1], [1, -0.95], out)


def phase_vocoder(samples: Samples, rng: Generator) -> np.ndarray:
    steps = rng.choice([-1, 1]) * rng.uniform(1, 4)
    return librosa.effects.pitch_shift(samples, sr=SAMPLE_RATE_HZ, n_steps=steps, n_fft=512)


def psola(samples: Samples, rng: Generator) -> np.ndarray:
    sound = parselmouth.Sound(samples.astype(np.float64), SAMPLE_RATE_HZ)
    formant_shift, f0_hz = rng.uniform(0.85, 1.2), rng.uniform(100, 260)
    changed = parselmouth.praat.call(sound, "Change gender", 75, 600, formant_shift, f0_hz, 0.7, 1)
    return changed.values[0]


@cache
def _mimi() -> torch.nn.Module:
    from transformers import MimiModel

    return MimiModel.from_pretrained(MIMI)


def mimi(samples: Samples, rng: Generator) -> np.ndarray:
    if rng.random() < TELEPHONE_CHANCE:  # voices are cloned from calls too
        samples = Channel.parse("highpass:200+mulaw")(samples, rng)
    # Stating another rate moves the codec's frame rate, as another codec would have it.
    rate_hz = MIMI_RATE_HZ * rng.uniform(0.8, 1.1)
    level = rng.uniform(0.04, 0.1) / rms(samples)
    wave = torch.from_numpy(soxr.resample(samples * np.float32(level), SAMPLE_RATE_HZ, rate_hz))
    # Quarters of a second, since PyTorch keeps a compiled kernel for every length that it meets.
    padded = torch.nn.functional.pad(wave, (0, -len(wave) % (MIMI_RATE_HZ // 4)))
    with torch.inference_mode():
        out = _mimi()(padded[None, None], num_quantizers=int(rng.choice([8, 12, 16, 32])))
    return soxr.resample(out.audio_values[0, 0, : len(wave)].numpy(), rate_hz, SAMPLE_RATE_HZ)
