"""The engines of `parakh synthesize`, and the labelled clips that they make."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from parakh.audio import Samples
from parakh.audio.encode import encode
from parakh.audio.passages import read_mono
from parakh.errors import ErrorCode, ParakhError
from parakh.files import write_bytes
from parakh.lab.manifest import INDIC, Clip
from parakh.training.synthesis import speakers, vocoders

SENTENCES = Path(__file__).with_name("sentences")  # model-written
LONGEST_COPY_S = 6

# name: (engine, family, languages)
SPEAKERS: dict[str, tuple[speakers.Speaker, str, Sequence[str]]] = {
    "kokoro": (speakers.kokoro, "acoustic+vocoder", INDIC),
    "piper": (speakers.piper, "vits", INDIC),
    "espeak": (speakers.espeak, "signal-processing", INDIC),
    "festival": (speakers.festival, "signal-processing", list(speakers.FESTIVAL_VOICES)),
}
# name: (engine, family)
VOCODERS: dict[str, tuple[vocoders.Vocoder, str]] = {
    "mimi": (vocoders.mimi, "codec"),
    "world": (vocoders.world, "signal-processing"),
    "griffin-lim": (vocoders.griffin_lim, "signal-processing"),
    "lpc": (vocoders.lpc, "signal-processing"),
    "phase-vocoder": (vocoders.phase_vocoder, "signal-processing"),
    "psola": (vocoders.psola, "signal-processing"),
}


def speak(engine: str, count: int, out: Path, voices: Path | None = None) -> Iterator[Clip]:
    """`count` clips, spread evenly over the engine's languages."""
    speaker, family, languages = SPEAKERS[engine]
    for number in range(count):
        rng = np.random.default_rng([number, *engine.encode()])
        language = languages[number % len(languages)]
        text = rng.choice((SENTENCES / f"{language}.txt").read_text("utf-8").splitlines())
        samples, voice = speaker(str(text), language, voices, rng)
        path = _save(samples, out / "clips" / f"{engine}-{language}-{number}.flac")
        yield Clip(path, "fake", language, engine, family, voice, f"synthesized/{engine}")


def resynthesise(engine: str, count: int, out: Path, clips: Sequence[Clip]) -> Iterator[Clip]:
    """Copies of real clips. They keep their source, so that training can pair them."""
    vocoder, family = VOCODERS[engine]
    real = [clip for clip in clips if not clip.is_fake]
    if not real:
        raise ParakhError(ErrorCode.BAD_MANIFEST, "There are no real clips to resynthesise.")
    rng = np.random.default_rng(list(engine.encode()))
    sizes = Counter(clip.group for clip in real)
    weights = np.array([(3 if c.language in INDIC else 1) / sizes[c.group] ** 0.4 for c in real])
    chosen = rng.choice(len(real), min(count, len(real)), replace=False, p=weights / weights.sum())
    for number, index in enumerate(chosen):
        samples = vocoder(read_mono(real[index].path, LONGEST_COPY_S), rng)
        path = _save(samples, out / "clips" / f"{engine}-{number}.flac")
        yield replace(real[index], path=path, label="fake", generator=engine, family=family)


def _save(samples: np.ndarray, path: Path) -> str:
    scaled: Samples = (0.8 * samples / (np.abs(samples).max() + 1e-9)).astype(np.float32)
    write_bytes(path, encode(scaled))
    return str(path)
