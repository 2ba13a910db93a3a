"""How the harmonics of a voice keep step: one glottal pulse makes them all, a vocoder need not."""

import numpy as np
from scipy import fft, ndimage

from parakh.audio import SAMPLE_RATE_HZ, decibels
from parakh.audio.activity import FRAME
from parakh.descriptors.family import Descriptor
from parakh.descriptors.speech import FREQUENCIES_HZ, MIDDLE, POWER_FLOOR, TAPER, Speech, band
from parakh.descriptors.summaries import lower_quartile, mean, median

HARMONICS = np.arange(1, 11)
LOW_HARMONICS = 4
JUMP_RAD = np.pi / 2
# Columns of what starts at the second harmonic.
GROUPS = {
    "h2": (slice(0, 1), "harmonic 2"),
    "h3": (slice(1, 3), "harmonics 3 to 4"),
    "h5": (slice(3, 8), "harmonics 5 to 9"),
}
COMB_BANDS = {"low": (100, 1000), "middle": (1000, 2000), "high": (2000, 3400)}
PULSE_BANDS = {"high": (1500, 3400), "top": (4000, 7000)}
ENVELOPE_BINS = 17  # wider than the gap between harmonics
MIDDLE_TIMES_S = (np.arange(FRAME) - FRAME // 2)[MIDDLE] / SAMPLE_RATE_HZ


def _of_groups(name: str, unit: str, sentence: str) -> list[Descriptor]:
    return [
        Descriptor(name.format(key), unit, sentence.format(words))
        for key, (_, words) in GROUPS.items()
    ]


def _of_bands(bands: dict, name: str, unit: str, sentence: str) -> list[Descriptor]:
    return [
        Descriptor(name.format(key), unit, f"{sentence} from {low / 1e3:g} to {high / 1e3:g} kHz.")
        for key, (low, high) in bands.items()
    ]


DESCRIPTORS = (
    Descriptor("phase_step_low_rad", "rad", "How far harmonics 1 to 5 slip in phase in 10 ms."),
    Descriptor("phase_step_high_rad", "rad", "How far harmonics 5 to 10 slip in phase in 10 ms."),
    Descriptor("phase_jump_fraction", "", "How often a harmonic's phase jumps by a quarter turn."),
    *_of_groups("steadiness_{}", "", "How fixed the phase of {} stays through the recording."),
    *_of_groups("calm_step_{}_rad", "rad", "How far the phase of {} slips in calm speech."),
    *_of_groups("phase_bend_{}_rad", "rad", "How abruptly the phase of {} changes course."),
    *_of_groups("flutter_{}_db", "dB", "How much the level of {} flutters."),
    *_of_bands(COMB_BANDS, "comb_{}_db", "dB", "How far the harmonics stand out"),
    *_of_bands(PULSE_BANDS, "pulse_depth_{}", "", "How strongly the sound beats with the pitch"),
    *_of_bands(PULSE_BANDS, "pulse_lock_{}", "", "How well the pulses keep time with the voice"),
    *_of_bands(PULSE_BANDS, "pulse_sharpness_{}", "", "How sharp the pulses are"),
)


def measure(speech: Speech) -> dict[str, float]:
    """Of speech with some voiced frames."""
    f0_hz = speech.f0_hz[speech.voiced, None]
    bins = np.rint(f0_hz * HARMONICS / FREQUENCIES_HZ[1]).astype(int)
    at_centre = np.take_along_axis(speech.spectrum[speech.voiced], bins, axis=1) * (-1) ** bins
    fundamental_rad = np.angle(at_centre[:, 0])
    return _shape(speech, at_centre) | _comb(speech) | _pulses(speech, fundamental_rad)


def _shape(speech: Speech, harmonics: np.ndarray) -> dict[str, float]:
    """The phase distortion of Degottex and Erro, which is constant while the pulse shape is."""
    phase = speech.track(np.angle(harmonics))
    distortion = np.diff(phase, axis=1) - phase[:, :1]
    steps_rad, bends_rad = (
        np.abs((np.diff(distortion, order, axis=0) + np.pi) % (2 * np.pi) - np.pi)
        for order in (1, 2)
    )
    weights = np.abs(harmonics[:, 0]) ** 0.5 + POWER_FLOOR
    steadiness = np.abs(np.average(np.exp(1j * distortion[speech.voiced]), 0, weights))
    levels_db = speech.track(decibels(np.abs(harmonics[:, 1:]) ** 2 + POWER_FLOOR))
    flutter_db = np.abs(np.diff(levels_db, 2, axis=0))
    values = {
        "phase_step_low_rad": mean(steps_rad[:, :LOW_HARMONICS]),
        "phase_step_high_rad": mean(steps_rad[:, LOW_HARMONICS:]),
        "phase_jump_fraction": mean(steps_rad[np.isfinite(steps_rad)] > JUMP_RAD),
    }
    for name, (columns, _) in GROUPS.items():
        values[f"steadiness_{name}"] = steadiness[columns].mean()
        values[f"calm_step_{name}_rad"] = lower_quartile(steps_rad[:, columns])
        values[f"phase_bend_{name}_rad"] = median(bends_rad[:, columns])
        values[f"flutter_{name}_db"] = median(flutter_db[:, columns])
    return values


def _comb(speech: Speech) -> dict[str, float]:
    power_db = speech.power_db[speech.voiced]
    ripple_db = power_db - ndimage.uniform_filter1d(power_db, ENVELOPE_BINS, axis=1)
    teeth = np.cos(2 * np.pi * FREQUENCIES_HZ / speech.f0_hz[speech.voiced, None].astype("f"))
    along = (ripple_db * teeth).mean(axis=0)
    return {f"comb_{name}_db": along[band(*edges)].mean() for name, edges in COMB_BANDS.items()}


def _pulses(speech: Speech, fundamental_rad: np.ndarray) -> dict[str, float]:
    """From the envelope of a whitened band, which in a person peaks as the vocal folds close."""
    whitened = speech.spectrum[speech.voiced] * speech.inverse_filter
    cycles = np.exp(-2j * np.pi * speech.f0_hz[speech.voiced, None] * MIDDLE_TIMES_S)
    values = {}
    for name, edges in PULSE_BANDS.items():
        analytic = fft.ifft(whitened[:, band(*edges)], FRAME)[:, MIDDLE] / TAPER[MIDDLE]
        power = np.abs(analytic) ** 2 + POWER_FLOOR**2
        power /= power.mean(axis=1, keepdims=True)
        beat = (power * cycles).mean(axis=1)
        values[f"pulse_depth_{name}"] = mean(np.abs(beat))
        values[f"pulse_lock_{name}"] = abs((beat * np.exp(-1j * fundamental_rad)).mean())
        values[f"pulse_sharpness_{name}"] = median((power**2).mean(axis=1))
    return values
