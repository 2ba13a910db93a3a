"""From manifests to a bundle. A new recipe is one more entry in RECIPES."""

import hashlib
import math
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, cycle
from pathlib import Path

import numpy as np
import torch

import parakh
from parakh.audio import SAMPLE_RATE_HZ
from parakh.audio.activity import FRAME
from parakh.audio.passages import read_mono
from parakh.audio.windows import LEAST_SPEECH, WINDOW
from parakh.bundles import require_free, save_bundle
from parakh.detection.judges import REFERENCE_SAMPLES, reference_input
from parakh.errors import ErrorCode, ParakhError
from parakh.files import atomic
from parakh.lab.manifest import Clip, require_both_labels
from parakh.training import calibrate, fit_lstm
from parakh.training.card import plot_losses, write_card
from parakh.training.checkpoints import History
from parakh.training.export import export
from parakh.training.fit_phase import fit_phase
from parakh.training.fit_probe import fit_probe
from parakh.training.holdout import held_out, spread
from parakh.training.networks.ensemble import Ensemble
from parakh.training.store import Store, Track, fingerprint, open_stores
from parakh.training.trials import run_trials

LEAST_STEPS, STEPS_A_PROBE_BATCH = 300, 3
VERIFIED = 60  # windows that set int8's ranges, and on which the graph must agree with PyTorch
AMBIENCE_S = 60
PHASE_SHARE = 2 / 3  # of the vote: trained in full, it is the better of the two


@dataclass(frozen=True)
class Job:
    manifests: Sequence[Sequence[Clip]]
    work: Path  # checkpoints and decoded speech
    steps: int | None = None
    calibration: Sequence[Clip] = ()
    ambience: Sequence[str] = ()
    track: Track = field(default=lambda items, description: items)

    @property
    def clips(self) -> list[Clip]:
        return list(chain(*self.manifests))

    def checkpoint(self, settings: object) -> Path:
        """Named for all that shapes the run, so that another run's is never resumed."""
        digest = hashlib.sha256(ascii((fingerprint(self.clips), self.ambience, settings)).encode())
        return self.work / f"checkpoint-{digest.hexdigest()[:16]}.pt"


@dataclass(frozen=True)
class Trained:
    graph: bytes
    config: dict
    history: History
    trained_on: Sequence[Clip]
    unusable: Sequence[Clip]


def train_default(job: Job) -> Trained:
    store = open_stores(job.manifests, job.work, job.track)
    require_both_labels(store.clips)
    _refuse_overlap(store.clips, job.calibration)
    held = held_out(store.clips)
    training, validation = store.subset(lambda c: c not in held), store.subset(held.__contains__)
    steps = job.steps or max(len(store.clips), LEAST_STEPS)
    ambience = [read_mono(path, AMBIENCE_S) for path in job.ambience]
    checkpoint = job.checkpoint(steps)
    phase, history = fit_phase(training, validation, ambience, steps, checkpoint, job.track)
    batches = math.ceil(steps / STEPS_A_PROBE_BATCH)
    whisper = fit_probe(training, ambience, batches, checkpoint.with_suffix(""), job.track)
    # The classic vocoders are easy, and would flatter the thresholds.
    unseen = spread(validation.without_classic_vocoders().clips)
    examples = _examples(validation.subset(set(unseen).__contains__))
    shares = {phase: PHASE_SHARE, whisper: 1 - PHASE_SHARE}
    ensemble = Ensemble(shares, [torch.from_numpy(wave)[None] for wave in examples])
    graph = export(ensemble, examples[:VERIFIED], int8=True)
    trials = run_trials(graph, [*unseen, *job.calibration], job.track)
    require_both_labels(trial.clip for trial in trials)
    config = {"kind": "waveform", "window_s": WINDOW * FRAME / SAMPLE_RATE_HZ}
    config |= calibrate.calibrate(trials) | calibrate.measured(trials, job.calibration)
    return Trained(graph, config, history, training.clips, store.unusable)


def train_lstm(job: Job) -> Trained:
    training, validation = fit_lstm.split(job.clips, [clip.label for clip in job.clips])
    return lstm_on(job, training, validation)


def lstm_on(job: Job, training: Sequence[Clip], validation: Sequence[Clip]) -> Trained:
    epochs = job.steps or fit_lstm.MOST_EPOCHS
    network, history, unusable = fit_lstm.fit_lstm(
        training, validation, epochs, job.checkpoint(("lstm", epochs)), job.track
    )
    readable = [clip for clip in validation if clip not in unusable]
    graph = export(network, [reference_input(read_mono(clip.path, 2)) for clip in readable[:8]])
    config = {"kind": "reference", "window_s": REFERENCE_SAMPLES / SAMPLE_RATE_HZ}
    return Trained(graph, config, history, training, unusable)


RECIPES: dict[str, Callable[[Job], Trained]] = {"default": train_default, "lstm": train_lstm}


def train(recipe: str, job: Job, out: Path) -> Trained:
    """Makes the bundle `out`. The job's work folder goes once it is there."""
    if recipe not in RECIPES:
        message = f"There is no recipe {recipe!r}. Choose from: {', '.join(RECIPES)}."
        raise ParakhError(ErrorCode.BAD_REQUEST, message)
    require_free(out)
    require_both_labels(job.clips)
    trained = RECIPES[recipe](job)
    save(trained, recipe, out)
    shutil.rmtree(job.work)
    return trained


def save(trained: Trained, recipe: str, out: Path) -> None:
    config = {"name": out.resolve().name, "version": parakh.__version__, "recipe": recipe}
    config |= trained.config
    with atomic(out) as folder:
        save_bundle(folder, trained.graph, config, write_card(config, trained.trained_on))
        plot_losses(trained.history, folder / "loss.png")


def _examples(store: Store) -> list[np.ndarray]:
    lengths = cycle((WINDOW, WINDOW + 18, WINDOW // 2, WINDOW, LEAST_SPEECH, WINDOW))
    pairs = zip(store.speech[:500], lengths, strict=False)
    return [np.resize(speech, frames * FRAME).astype(np.float32) for speech, frames in pairs]


def _refuse_overlap(training: Sequence[Clip], calibration: Sequence[Clip]) -> None:
    if both := {clip.path for clip in training} & {clip.path for clip in calibration}:
        message = (
            f"{len(both)} calibration clips are among the training clips, such as {min(both)}."
        )
        raise ParakhError(ErrorCode.BAD_MANIFEST, message)
