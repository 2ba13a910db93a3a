"""The one channel simulator: for training, robustness figures, the study and `parakh degrade`.

An effect maps 16 kHz mono samples to as many samples, aligned in time, unless its job is to
change the tempo. A channel is a chain of effects, written `reverb:0.4+noise:10..20+opus:16`;
an amount given as a range is drawn anew for each recording.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from parakh.audio import Samples
from parakh.audio.degrade import codecs, editing, filters, surroundings
from parakh.audio.degrade.acoustics import Acoustics
from parakh.audio.degrade.filters import NYQUIST_HZ
from parakh.errors import ErrorCode, ParakhError

Step = tuple[str, float]


@dataclass(frozen=True)
class Effect:
    apply: Callable[..., np.ndarray]  # (samples, amount, rng), then a recording if it `needs` one
    meaning: str
    default: float = 0
    limits: tuple[float, float] = (0, 0)
    needs: str = ""  # a kind of recording, from `Acoustics`


EFFECTS = {
    "clean": Effect(lambda samples, _, rng: samples, "no change"),
    "opus": Effect(codecs.opus, "Opus, kbit/s", 16, (6, 128)),
    "mp3": Effect(codecs.mp3, "MP3, kbit/s", 32, (8, 320)),
    "aac": Effect(codecs.aac, "AAC, kbit/s", 32, (12, 128)),
    "mulaw": Effect(codecs.mulaw, "G.711 µ-law at 8 kHz"),
    "g722": Effect(codecs.g722, "G.722 wideband telephony"),
    "g723": Effect(codecs.g723, "G.723.1 at 6.3 kbit/s"),
    "amr": Effect(codecs.amr, "AMR-NB, kbit/s", 12.2, (4.75, 12.2)),
    "gsm": Effect(codecs.gsm, "GSM full rate"),
    "recompress": Effect(codecs.recompress, "Opus, AAC and MP3 in turn, times", 3, (1, 20)),
    "loss": Effect(codecs.lose_packets, "lost 20 ms packets, percent", 3, (0, 50)),
    "lowpass": Effect(filters.lowpass, "upper band edge, Hz", 4000, (500, NYQUIST_HZ)),
    "highpass": Effect(filters.highpass, "lower band edge, Hz", 300, (10, 2000)),
    "resample": Effect(filters.resample, "8 kHz and back, by a resampler of random quality"),
    "eq": Effect(filters.equalise, "a random equaliser, ± dB", 6, (0, 30)),
    "noise": Effect(surroundings.noise, "coloured noise, SNR in dB", 15, (-20, 80)),
    "ambience": Effect(surroundings.mix, "recorded noise, SNR in dB", 15, (-20, 80), "noise"),
    "music": Effect(surroundings.mix, "music, dB under the voice", 15, (-20, 80), "music"),
    "reverb": Effect(surroundings.reverb, "a simulated room, RT60 in s", 0.4, (0.05, 3)),
    "room": Effect(surroundings.convolve, "a measured room", needs="room"),
    "device": Effect(surroundings.convolve, "a measured loudspeaker or microphone", needs="device"),
    "speaker": Effect(surroundings.speaker, "a simulated small loudspeaker"),
    "replay": Effect(surroundings.replay, "that loudspeaker in a simulated room, with noise"),
    "clip": Effect(editing.clip, "clipping, percent of samples", 1, (0, 50)),
    "compress": Effect(editing.compress, "dynamic range compression, ratio", 3, (1, 20)),
    "gate": Effect(editing.gate, "a noise gate, dB under the voice", 20, (5, 60)),
    "denoise": Effect(editing.denoise, "spectral subtraction, depth in dB", 10, (0, 60)),
    "mask": Effect(editing.mask, "noise added, then masked out; its SNR in dB", 15, (-5, 60)),
    "rnnoise": Effect(editing.rnnoise, "RNNoise, a neural noise suppressor"),
    "stretch": Effect(editing.stretch, "Rubber Band, times as fast", 1.25, (0.5, 2)),
    "tempo": Effect(editing.tempo, "overlap and add, times as fast", 1.25, (0.5, 2)),
    "pitch": Effect(editing.pitch, "Rubber Band, semitones", 2, (-12, 12)),
    "speed": Effect(editing.speed, "a wrong sample rate, times as fast", 2, (0.25, 4)),
}
CHANGE_LENGTH = frozenset({"stretch", "tempo", "speed"})


@dataclass(frozen=True)
class Channel:
    steps: tuple[tuple[str, float | tuple[float, float]], ...]
    acoustics: Acoustics = Acoustics()  # noqa: RUF009 - it is frozen

    @classmethod
    def parse(cls, text: str, acoustics: Acoustics | None = None) -> Channel:
        channel = cls(tuple(map(_parse_step, text.lower().split("+"))), acoustics or Acoustics())
        for name, _ in channel.steps:
            if not can_apply(name, channel.acoustics):
                kind = EFFECTS[name].needs
                message = f"The effect {name} needs --acoustics DIR, with recordings in DIR/{kind}."
                raise ParakhError(ErrorCode.BAD_REQUEST, message)
        return channel

    def __call__(self, samples: Samples, rng: Generator | None = None) -> Samples:
        """Without `rng` the audio seeds the chance effects, so that a run can be repeated."""
        rng = rng or np.random.default_rng(zlib.crc32(samples[:NYQUIST_HZ].tobytes()))
        for name, amount in self.steps:
            if len(samples):
                effect = EFFECTS[name]
                amount = rng.uniform(*amount) if isinstance(amount, tuple) else amount
                recordings = [self.acoustics.draw(effect.needs, rng)] if effect.needs else []
                samples = effect.apply(samples, amount, rng, *recordings)
                samples = samples.astype(np.float32, copy=False)
        return samples


def can_apply(name: str, acoustics: Acoustics) -> bool:
    return not EFFECTS[name].needs or acoustics.has(EFFECTS[name].needs)


def _parse_step(text: str) -> tuple[str, float | tuple[float, float]]:
    name, _, amount = (part.strip() for part in text.partition(":"))
    if name not in EFFECTS:
        message = f"There is no effect {name!r}. Choose from: {', '.join(EFFECTS)}."
        raise ParakhError(ErrorCode.BAD_REQUEST, message)
    effect = EFFECTS[name]
    low, high = effect.limits
    try:
        ends = [float(end) for end in (amount or str(effect.default)).split("..", 1)]
    except ValueError:
        ends = [np.nan]
    if not low <= ends[0] <= ends[-1] <= high:
        takes = f"a number from {low} to {high} ({effect.meaning})" if high else "no number"
        raise ParakhError(ErrorCode.BAD_REQUEST, f"The effect {name} takes {takes}.")
    return name, (ends[0], ends[1]) if len(ends) > 1 else ends[0]
