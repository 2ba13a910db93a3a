"""Mel, linear and constant-Q cepstra: a row for each frame, coefficients 1 to ORDER, in dB."""

from functools import cache

import numpy as np
from scipy import fft, sparse

from parakh.audio import SAMPLE_RATE_HZ, Samples, decibels
from parakh.descriptors.speech import FREQUENCIES_HZ, HOP, NYQUIST_HZ, POWER_FLOOR

ORDER = 20
FILTERS = 40
# CQCC is usually 96 bins an octave from 16 Hz, whose windows outlast a voice note.
BINS_PER_OCTAVE, OCTAVES = 48, 7
LOWEST_HZ = NYQUIST_HZ / 2**OCTAVES
CONSTANT_Q_HZ = LOWEST_HZ * 2 ** (np.arange(BINS_PER_OCTAVE * OCTAVES) / BINS_PER_OCTAVE)
UNIFORM_STEP_HZ = LOWEST_HZ / 16  # Todisco's resampling: 16 samples in the first octave
GUARD_FRAMES = 100  # of silence, so that the end does not wrap round to the start


def _triangles(edges_hz: np.ndarray) -> np.ndarray:
    corners = np.lib.stride_tricks.sliding_window_view(edges_hz, 3)
    return np.array([np.interp(FREQUENCIES_HZ, three, [0, 1, 0]) for three in corners], "f").T


_MEL_FILTERS = _triangles(np.geomspace(700, 700 + NYQUIST_HZ, FILTERS + 2) - 700)  # HTK's scale
_LINEAR_FILTERS = _triangles(np.linspace(0, NYQUIST_HZ, FILTERS + 2))


def _cepstrum(spectra_db: np.ndarray) -> np.ndarray:
    return fft.dct(spectra_db, norm="ortho")[:, 1 : ORDER + 1]


def mfcc(power: np.ndarray) -> np.ndarray:
    return _cepstrum(decibels(power @ _MEL_FILTERS))


def lfcc(power: np.ndarray) -> np.ndarray:
    return _cepstrum(decibels(power @ _LINEAR_FILTERS))


def cqcc(samples: Samples) -> np.ndarray:
    return constant_q_db(samples) @ _resample_and_transform()


def constant_q_db(samples: Samples) -> np.ndarray:
    """Power at CONSTANT_Q_HZ every HOP, from Hann bands of one long Fourier transform.

    Folding a band's bins modulo the number of frames samples its output at exactly the hop.
    """
    count = -(-len(samples) // HOP)
    frames = fft.next_fast_len(count + GUARD_FRAMES, real=True)
    spectrum = fft.rfft(samples, frames * HOP)
    hz_per_bin = SAMPLE_RATE_HZ / (frames * HOP)
    bins = np.arange(int(LOWEST_HZ / hz_per_bin) + 1, int(CONSTANT_Q_HZ[-1] / hz_per_bin))
    place = BINS_PER_OCTAVE * np.log2(bins * hz_per_bin / LOWEST_HZ)
    lower = place.astype(int)
    upper_part = spectrum[bins] * np.sin(np.float32(np.pi / 2) * np.float32(place - lower)) ** 2
    parts = np.concatenate([spectrum[bins] - upper_part, upper_part])
    cells = np.concatenate([lower, lower + 1]), np.tile(bins % frames, 2)
    folded = sparse.coo_array((parts, cells), (len(CONSTANT_Q_HZ), frames)).toarray()
    return decibels(np.abs(fft.ifft(folded)[:, :count].T) ** 2 + POWER_FLOOR)


@cache
def _resample_and_transform() -> np.ndarray:
    """Interpolating to a uniform frequency axis and the DCT are both linear: one matrix."""
    uniform_hz = np.arange(LOWEST_HZ, CONSTANT_Q_HZ[-1], UNIFORM_STEP_HZ)
    resampled = [np.interp(uniform_hz, CONSTANT_Q_HZ, unit) for unit in np.eye(len(CONSTANT_Q_HZ))]
    to_scale_of_others = np.sqrt(FILTERS / len(uniform_hz))
    return (_cepstrum(np.array(resampled)) * to_scale_of_others).astype(np.float32)
