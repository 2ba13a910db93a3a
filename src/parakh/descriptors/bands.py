"""Bands of quality, within which recordings can fairly be compared."""

import numpy as np
from numpy.typing import ArrayLike

from parakh.audio.quality import NARROW_BELOW_HZ

# Each band starts at its SNR in dB and ends where the next of its width starts.
WIDE = {"SNR below 15 dB": -np.inf, "SNR 15 to 25 dB": 15, "SNR above 25 dB": 25}
NARROW = {"SNR below 15 dB": -np.inf, "SNR above 15 dB": 15}
BANDS = (*(f"wide band, {snr}" for snr in WIDE), *(f"narrow band, {snr}" for snr in NARROW))


def band_index(snr_db: ArrayLike, bandwidth_hz: ArrayLike) -> np.ndarray:
    """Places in BANDS."""
    wide, narrow = (
        np.digitize(np.asarray(snr_db), [*each.values()]) - 1 for each in (WIDE, NARROW)
    )
    return np.where(np.less(bandwidth_hz, NARROW_BELOW_HZ), len(WIDE) + narrow, wide)
