"""The phase family: when each frequency arrives, which vocoders must guess."""

import numpy as np
from scipy import fft

from parakh.audio import SAMPLE_RATE_HZ
from parakh.audio.activity import FRAME
from parakh.descriptors import harmonics
from parakh.descriptors.family import Descriptor, Family
from parakh.descriptors.speech import FREQUENCIES_HZ, MIDDLE, PRE_EMPHASIS, TAPER, Speech, band
from parakh.descriptors.summaries import deviation, mean, median

BANDS = {"low": (band(100, 1000), "below 1 kHz"), "high": (band(1000, 3400), "from 1 to 3.4 kHz")}
SPEECH_BAND = band(100, 3400)
OFFSETS = np.arange(FRAME, dtype=np.float32) - FRAME // 2
# Windows that give the derivatives of phase without unwrapping it (Auger and Flandrin).
TIME_TAPER_MS = TAPER * OFFSETS * 1000 / SAMPLE_RATE_HZ
SLOPE_TAPER_HZ = np.gradient(TAPER) * SAMPLE_RATE_HZ / (2 * np.pi)
# The modified group delay of Hegde, Murthy and Gadde.
ALPHA, GAMMA, SMOOTHING_TERMS = 0.4, 0.9, 30

DESCRIPTORS = (
    *(
        Descriptor(f"group_delay_{name}_ms", "ms", f"How spread in time the sound {where} is.")
        for name, (_, where) in BANDS.items()
    ),
    Descriptor("modified_group_delay", "", "How strong the peaks of the modified group delay are."),
    Descriptor("modified_group_delay_sd", "", "How much the strength of those peaks varies."),
    Descriptor("modified_group_delay_flux", "", "How much that delay changes in 10 ms."),
    *(
        Descriptor(
            f"frequency_deviation_{name}_hz",
            "Hz",
            f"How far the instantaneous frequency strays from its bin {where}.",
        )
        for name, (_, where) in BANDS.items()
    ),
    *harmonics.DESCRIPTORS,
    Descriptor("residual_kurtosis", "", "How sharp the pulses that excite the voice are."),
    Descriptor("residual_skewness", "", "How one-sided the pulses that excite the voice are."),
)


def measure(speech: Speech) -> dict[str, float]:
    frames, power = speech.frames[speech.active], speech.power[speech.active]
    conjugate = speech.spectrum[speech.active].conj()
    delay = (fft.rfft(frames * TIME_TAPER_MS) * conjugate).real  # each times the power
    drift = (fft.rfft(frames * SLOPE_TAPER_HZ) * conjugate).imag
    values = _modified_group_delay(delay, speech)
    for name, (bins, _) in BANDS.items():
        total = power[:, bins].sum(axis=1)
        centre_ms = delay[:, bins].sum(axis=1) / total
        scatter = np.abs(delay[:, bins] - centre_ms[:, None] * power[:, bins])
        values[f"group_delay_{name}_ms"] = mean(scatter.sum(axis=1) / total)
        values[f"frequency_deviation_{name}_hz"] = mean(np.abs(drift[:, bins]).sum(axis=1) / total)
    return values | (harmonics.measure(speech) | _residual(speech) if speech.voiced.any() else {})


def _modified_group_delay(delay: np.ndarray, speech: Speech) -> dict[str, float]:
    terms = fft.dct(speech.power_db[speech.active], type=1)[:, :SMOOTHING_TERMS]
    smooth_db = fft.idct(terms, type=1, n=len(FREQUENCIES_HZ))[:, SPEECH_BAND]
    scaled = delay[:, SPEECH_BAND] / 10 ** (GAMMA * smooth_db / 10)
    modified = np.sign(scaled) * np.abs(scaled) ** ALPHA
    strength = np.abs(modified).mean(axis=1)
    adjacent = np.diff(np.flatnonzero(speech.active)) == 1
    return {
        "modified_group_delay": mean(strength),
        "modified_group_delay_sd": deviation(strength),
        "modified_group_delay_flux": mean(np.abs(np.diff(modified, axis=0)).mean(axis=1)[adjacent]),
    }


def _residual(speech: Speech) -> dict[str, float]:
    """With the spectrum whitened, only phase decides whether pulses remain."""
    whitening = speech.inverse_filter * fft.rfft([1, -PRE_EMPHASIS], FRAME)
    residual = fft.irfft(speech.spectrum[speech.voiced] * whitening)[:, MIDDLE] / TAPER[MIDDLE]
    residual /= residual.std(axis=1, keepdims=True) + 1e-12
    square = residual * residual
    return {
        "residual_kurtosis": median((square * square).mean(axis=1)),
        "residual_skewness": abs(mean((square * residual).mean(axis=1))),  # polarity is arbitrary
    }


FAMILY = Family("phase", DESCRIPTORS, measure)
