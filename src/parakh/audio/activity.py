"""Which 32 ms frames hold speech, by the Silero VAD network (MIT, see silero/LICENSE)."""

from functools import cache
from pathlib import Path

import numpy as np

from parakh.audio import SAMPLE_RATE_HZ, Samples
from parakh.runtime import Session, open_session

FRAME = 512
FRAME_S = FRAME / SAMPLE_RATE_HZ
CONTEXT = 64  # samples of the frame before, which the network expects

ONSET, OFFSET = 0.5, 0.35  # the thresholds that Silero recommends
TARGET_RMS = 0.15  # of the loudest recent frame
RELEASE_PER_FRAME = np.log(10) / 20 * 6 * FRAME_S  # 6 dB a second
QUIETEST_RMS = 1e-6


@cache
def _network() -> Session:
    return open_session((Path(__file__).parent / "silero" / "vad.onnx").read_bytes())


class SpeechActivity:
    """Follows one channel. The answer depends on neither its gain nor how it is cut in blocks."""

    def __init__(self) -> None:
        self._state = {name: np.zeros((1, 1, 128), np.float32) for name in "hc"}
        self._context = np.zeros((1, CONTEXT), np.float32)
        self._log_peak = np.log(QUIETEST_RMS)
        self._speaking = False

    def push(self, frames: Samples) -> list[bool]:
        """`frames` is (count, FRAME)."""
        contexts = np.concatenate([self._context, frames[:, -CONTEXT:]])
        self._context = contexts[-1:]
        inputs = np.concatenate([contexts[:-1], frames], axis=1)
        inputs -= frames.mean(axis=1, keepdims=True)
        inputs *= self._gains(inputs[:, CONTEXT:])[:, None]
        probabilities, h, c = _network().run(None, {"input": inputs, **self._state})
        self._state = {"h": h, "c": c}
        flags = []
        for probability in probabilities.ravel().tolist():
            self._speaking = probability >= (OFFSET if self._speaking else ONSET)
            flags.append(self._speaking)
        return flags

    def _gains(self, frames: Samples) -> Samples:
        # A peak follower, as a running maximum of the log level along a falling slope.
        level = np.sqrt(np.einsum("ij,ij->i", frames, frames, dtype=np.float64) / FRAME)
        slope = RELEASE_PER_FRAME * np.arange(1, len(frames) + 1)
        lifted = np.maximum(np.log(np.maximum(level, QUIETEST_RMS)) + slope, self._log_peak)
        log_peaks = np.maximum.accumulate(lifted) - slope
        self._log_peak = log_peaks[-1]
        return (TARGET_RMS * np.exp(-log_peaks)).astype(np.float32)
