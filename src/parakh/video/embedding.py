"""Mouth motion and sound as unit vectors in one space, one for each window of 0.2 s."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from parakh.runtime import Session
from parakh.video.mouth import SHAPE_SIZE
from parakh.video.sound import BANDS, SPECTRA_PER_FRAME, Sound

INPUTS, OUTPUTS = ["mouth", "sound"], ["seen", "heard"]
TREND_FRAMES = 8  # slower change than this is pose, expression or the channel
LEVEL_FRAMES = 125

# From `mouth_input` and `sound_input` to their embeddings, a row for each frame.
Embed = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def graph_embedding(session: Session) -> Embed:
    return lambda mouth, sound: session.run(OUTPUTS, dict(zip(INPUTS, (mouth, sound), strict=True)))


def mouth_input(mouths: np.ndarray) -> np.ndarray:
    shape, flow = np.hsplit(mouths, [SHAPE_SIZE])
    # Each span has a scale of its own; the flow's cells share one, and a jerk must not swamp them.
    return np.hstack([_standardised(shape[..., None])[..., 0], np.arcsinh(_standardised(flow))])


def sound_input(sound: Sound) -> np.ndarray:
    spectra = _standardised(sound.spectra.reshape(-1, BANDS), SPECTRA_PER_FRAME)
    return spectra.reshape(len(sound), -1)


def _standardised(series: np.ndarray, per_frame: int = 1) -> np.ndarray:
    """Without its trend, and at unit power over the last axis and the nearby five seconds."""
    change = series - ndimage.gaussian_filter1d(series, TREND_FRAMES * per_frame, axis=0)
    power = np.square(change, dtype=np.float64).mean(axis=-1, keepdims=True)
    level = ndimage.uniform_filter1d(power, LEVEL_FRAMES * per_frame, axis=0)
    return (change / np.sqrt(np.maximum(level, 1e-10))).astype(np.float32)
