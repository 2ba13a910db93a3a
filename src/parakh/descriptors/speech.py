"""A chunk at a standard level, with the spectra and tracks that descriptors share."""

from functools import cached_property

import numpy as np
import parselmouth
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from parakh.audio import SAMPLE_RATE_HZ, Samples, decibels
from parakh.audio.activity import FRAME
from parakh.audio.level import active_level

HOP = 160
HOP_S = HOP / SAMPLE_RATE_HZ
NYQUIST_HZ = SAMPLE_RATE_HZ / 2
TAPER = np.hanning(FRAME + 1)[:-1].astype(np.float32)
MIDDLE = slice(FRAME // 4, -FRAME // 4)  # where the taper can be undone
FREQUENCIES_HZ = fft.rfftfreq(FRAME, 1 / SAMPLE_RATE_HZ).astype(np.float32)

STANDARD_LEVEL_DBOV = -26  # the level of ITU-T speech tests
ACTIVE_WITHIN_DB = 25
CLICK_RATIO = 10  # of a frame's peak, to that of loud speech
POWER_FLOOR = 1e-8  # a bin of 16-bit rounding noise, so that digital silence stays finite
F0_RANGE_HZ = (75, 600)  # Praat's standard
PREDICTOR_ORDER = 18
PRE_EMPHASIS = 0.97


def band(low_hz: float, high_hz: float) -> slice:
    return slice(*np.searchsorted(FREQUENCIES_HZ, [low_hz, high_hz]))


def frames_of(samples: Samples, size: int) -> Samples:
    """Frame `i` is centred on sample `i * HOP`, whatever its size."""
    return sliding_window_view(np.pad(samples, size // 2), size)[: len(samples) : HOP]


def _without_clicks(samples: Samples, is_speech: np.ndarray) -> tuple[Samples, np.ndarray]:
    """Less its mean, too. One click far above the speech would set the level for all of it."""
    frames = samples.reshape(-1, FRAME)
    peaks = np.ptp(frames, axis=1)
    loud = np.quantile(peaks[is_speech], 0.95, method="lower")
    is_click = peaks > CLICK_RATIO * loud
    if not loud or not is_click.any():
        return samples - samples.mean(), is_speech
    quiet = np.where(is_click[:, None], np.float32(0), frames - frames[~is_click].mean())
    return quiet.ravel(), is_speech & ~is_click


class Speech:
    """From the first speech of a chunk to the last. Tracks have a value every HOP."""

    def __init__(self, samples: Samples, is_speech: np.ndarray) -> None:
        """`is_speech` has a flag for each FRAME, and at least one is set."""
        first, last = np.flatnonzero(is_speech)[[0, -1]]
        samples = samples[first * FRAME : (last + 1) * FRAME]
        samples, self.flags = _without_clicks(samples, is_speech[first : last + 1])
        self.level = active_level(samples)
        self.samples = samples * 10 ** ((STANDARD_LEVEL_DBOV - self.level.level_dbov) / 20)
        self.frames = frames_of(self.samples, FRAME)
        self.spectrum = fft.rfft(self.frames * TAPER)
        self.power = self.spectrum.real**2 + self.spectrum.imag**2 + POWER_FLOOR
        self.power_db = decibels(self.power)
        mean_square = self.power.sum(axis=1) * 2 / (FRAME * np.square(TAPER).sum())
        self.level_db = decibels(mean_square) - STANDARD_LEVEL_DBOV  # 0 is the active level
        loud = self.level_db > -ACTIVE_WITHIN_DB
        self.active = loud & np.repeat(self.flags, FRAME)[::HOP]

    @cached_property
    def sound(self) -> parselmouth.Sound:
        """With what is not speech silenced, so that Praat does not measure it."""
        gated = self.samples * np.repeat(self.flags, FRAME)
        return parselmouth.Sound(gated.astype(np.float64), SAMPLE_RATE_HZ)

    @cached_property
    def pitch(self) -> parselmouth.Pitch:
        return self.sound.to_pitch(HOP_S, *F0_RANGE_HZ)

    @cached_property
    def f0_hz(self) -> np.ndarray:
        """NaN where there is no voice."""
        track = np.pad(self.pitch.selected_array["frequency"], 1)
        nearest = np.arange(len(self.frames)) + 1 - round(self.pitch.x1 / HOP_S)
        f0_hz = track[np.clip(nearest, 0, len(track) - 1)]
        return np.where(self.active & (f0_hz > 0), f0_hz, np.nan)

    @cached_property
    def voiced(self) -> np.ndarray:
        return np.isfinite(self.f0_hz)

    def track(self, of_voiced: np.ndarray) -> np.ndarray:
        """Rows for the voiced frames, put back in time with NaN between."""
        track = np.full((len(self.frames), *of_voiced.shape[1:]), np.nan)
        track[self.voiced] = of_voiced
        return track

    @cached_property
    def inverse_filter(self) -> np.ndarray:
        """For each voiced frame, the response that undoes its vocal tract: linear prediction."""
        emphasis = np.abs(fft.rfft([1, -PRE_EMPHASIS], FRAME)) ** 2
        lags = fft.irfft(self.power[self.voiced] * emphasis)[:, : PREDICTOR_ORDER + 1]
        lags[:, 0] *= 1.0001  # keeps band-limited speech well conditioned
        order = np.arange(PREDICTOR_ORDER)
        weights = np.linalg.solve(lags[:, abs(order[:, None] - order)], -lags[:, 1:, None])[..., 0]
        return fft.rfft(np.pad(weights, ((0, 0), (1, 0)), constant_values=1), FRAME)
