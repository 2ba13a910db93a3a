"""The default recipe: the frame network, trained or fine-tuned, then calibrated."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import torch

from parakh.audio.activity import FRAME, FRAME_S
from parakh.audio.windows import LEAST_SPEECH, WINDOW
from parakh.errors import ErrorCode, ParakhError
from parakh.lab.manifest import Clip, require_both_labels
from parakh.training.data.holdout import held_out, spread
from parakh.training.data.sampler import Sampler
from parakh.training.data.store import Store, open_store
from parakh.training.data.suppressed import suppressed_copies
from parakh.training.export import export
from parakh.training.recipes.default import weights
from parakh.training.recipes.default.calibration import calibrated, inherited
from parakh.training.recipes.default.fit import DEGRADED, HOURS_A_STEP, PAIRS, Batches, fit_network
from parakh.training.recipes.default.growing import grown, released_layers
from parakh.training.recipes.default.makers import Head, maker_head
from parakh.training.recipes.default.network import ForExport, FrameNetwork
from parakh.training.recipes.job import Job, Trained

LEAST_STEPS, FINE_TUNING_STEPS = 300, 300
VERIFIED = 60  # windows that set int8's ranges, and on which the graph must agree with PyTorch


def train_default(job: Job) -> Trained:
    _refuse_overlap(job.clips, job.calibration)
    torch.manual_seed(0)
    released = released_layers(job.start.graph) if job.start and job.retrain else []
    network = weights.load(job.start) if job.start and not released else FrameNetwork()
    store = sum((open_store(clips, job.work, job.track) for clips in job.manifests), Store([], []))
    require_both_labels(store.clips)
    held = held_out(store.clips)
    training, validation = store.subset(lambda c: c not in held), store.subset(held.__contains__)
    suppressed = suppressed_copies(training, job.acoustics, job.work, job.track)
    checks = Sampler(validation, None, job.acoustics)
    batches = Batches(Sampler(training, suppressed, job.acoustics), easing_in=not job.start)
    if released:
        first = batches.sampler.batch(2 * PAIRS, WINDOW, DEGRADED, np.random.default_rng(0))
        network = grown(released, first.waves)
    usual_steps = FINE_TUNING_STEPS if job.fine_tuning else max(len(store.clips), LEAST_STEPS)
    checkpoint = job.checkpoint((job.start.info.sha256, job.retrain) if job.start else ())
    validating = Batches(checks, easing_in=False)
    history = fit_network(
        network,
        batches,
        validating,
        job.steps or usual_steps,
        checkpoint,
        job.track,
        job.fine_tuning,
    )
    head, maker_rates = maker_head(network, training, job.acoustics, job.track)
    graph = export_network(network, head, checks)
    # The classic vocoders are easy, and would flatter the thresholds.
    unseen = [clip for clip in validation.clips if clip.family != "signal-processing"]
    unseen = spread(unseen if any(clip.is_fake for clip in unseen) else validation.clips)
    record = {
        "from": job.start and asdict(job.start.info),
        "data_hash": job.data_hash,
        "steps": history.last,
        "hours": round(history.last * HOURS_A_STEP, 1),
    }
    config = {"kind": "waveform", "window_s": WINDOW * FRAME_S, "training": record}
    makers = head.names if head else []
    if maker_rates:  # without names, they say why there is no head
        config["makers"] = {"names": makers, "cross_validated": maker_rates}
    if job.start and job.calibration:  # that model may have trained on the held-out clips
        config |= calibrated(graph, [], makers, job)
    elif job.start and job.fine_tuning:
        config |= inherited(graph, unseen, job.start, job)
    else:
        config |= calibrated(graph, unseen, makers, job)
    files = {weights.FILE: weights.dumps(network)}
    return Trained(graph, config, history, training.clips, store.unusable, files)


def export_network(network: FrameNetwork, head: Head | None, sampler: Sampler) -> bytes:
    rng, lengths = np.random.default_rng(0), (WINDOW, WINDOW + 18, WINDOW // 2, LEAST_SPEECH)
    examples = [
        {"waves": wave[None, : frames * FRAME]}
        for frames in lengths
        for wave in sampler.batch(VERIFIED // len(lengths) // 2, frames, 0.5, rng).waves
    ]
    names, layer = (head.names, head.layer) if head else ([], None)
    outputs = [*ForExport.OUTPUTS, *names]
    return export(ForExport(network, layer), examples, outputs, int8=True, coarse=names)


def _refuse_overlap(training: Sequence[Clip], calibration: Sequence[Clip]) -> None:
    if both := {clip.path for clip in training} & {clip.path for clip in calibration}:
        message = (
            f"{len(both)} calibration clips are among the training clips, such as {min(both)}."
        )
        raise ParakhError(ErrorCode.BAD_MANIFEST, message)
