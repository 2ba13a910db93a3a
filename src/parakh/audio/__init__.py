"""From a file to 16 kHz speech: decoding, speech activity, level, quality and channels."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE_HZ = 16_000

Samples = NDArray[np.float32]


def decibels(power: np.ndarray | float) -> np.ndarray:
    return 10 * np.log10(np.maximum(power, 1e-30))


def rms(samples: np.ndarray) -> float:
    """Root mean square, never zero, so that it is safe to divide by."""
    return float(np.sqrt(np.mean(np.square(samples, dtype=np.float64)))) + 1e-12
