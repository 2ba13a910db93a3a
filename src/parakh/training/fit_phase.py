"""Training the phase network on augmented pairs, with an average of its recent weights."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from parakh.audio import Samples
from parakh.audio.activity import FRAME
from parakh.training.batches import PairSampler
from parakh.training.checkpoints import Checkpoint, History
from parakh.training.hardware import best_device, fast_precision
from parakh.training.networks.phase import PhaseNetwork
from parakh.training.store import Store, Track

PAIRS = 16
# Mostly short, for more clips a step; some long, so that every length of window is met.
LENGTHS_IN_FRAMES = (24, 32, 32, 40, 64)
ADAM_RATE, MUON_RATE = 1.5e-3, 5e-3
DEGRADED = 0.65  # share of pairs
WARM_UP, EASING_IN, DECAY, AVERAGED = 0.016, 0.24, 0.55, 0.05  # shares of the run
VALIDATION_BATCHES, STEPS_A_CHECKPOINT = 16, 300


def fit_phase(
    training: Store,
    validation: Store,
    ambience: Sequence[Samples],
    steps: int,
    checkpoint_path: Path,
    track: Track,
) -> tuple[PhaseNetwork, History]:
    torch.manual_seed(0)
    device = best_device()
    network = PhaseNetwork().to(device).train()
    smoothing = get_ema_multi_avg_fn(max(1 - 1 / (AVERAGED * steps), 0))
    average = AveragedModel(network, multi_avg_fn=smoothing, use_buffers=True).eval()
    optimisers = _optimisers(network)
    checkpoint = Checkpoint(checkpoint_path, {"network": network, "average": average, **optimisers})
    history = checkpoint.resume("step")

    def loss_of(model: torch.nn.Module, batch: tuple[Samples, Samples]) -> torch.Tensor:
        with fast_precision(device):
            return model.loss(*(torch.from_numpy(array).to(device) for array in batch))  # type: ignore[operator]

    sampler, checker = PairSampler(training, ambience), PairSampler(validation, ambience)
    checks = [_batch(checker, steps + n, steps) for n in range(min(VALIDATION_BATCHES, steps))]
    recent = []
    for step in track(range(history.last + 1, steps + 1), "Training"):
        (loss := loss_of(network, _batch(sampler, step, steps))).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        share = step / (steps + 1)
        for optimiser in optimisers.values():
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * min(share / WARM_UP, 1, (1 - share) / DECAY)
            optimiser.step()
            optimiser.zero_grad()
        average.update_parameters(network)
        recent.append(loss.item())
        if step % STEPS_A_CHECKPOINT == 0 or step == steps:
            with torch.no_grad():
                checked = torch.stack([loss_of(average.module, batch) for batch in checks])
            history.add(step, float(np.mean(recent)), checked.mean().item())
            checkpoint.save(history)
            recent = []
    network.load_state_dict(average.module.state_dict())
    return network.cpu().eval(), history


def _batch(sampler: PairSampler, step: int, steps: int) -> tuple[Samples, Samples]:
    """Set by the step alone, so that a resumed run meets the same batches."""
    length = FRAME * LENGTHS_IN_FRAMES[step % len(LENGTHS_IN_FRAMES)]
    # The traces of synthesis are faint, so they are learnt on clean speech first.
    degraded = np.interp(step / steps, [0, EASING_IN], [0.1, DEGRADED])
    return sampler.batch(PAIRS, length, degraded, np.random.default_rng([0, step]))


def _optimisers(network: PhaseNetwork) -> dict[str, torch.optim.Optimizer]:
    named = list(network.named_parameters())
    adam = {"params": [value for name, value in named if "matrix" not in name], "peak": ADAM_RATE}
    muon = {"params": [value for name, value in named if "matrix" in name], "peak": MUON_RATE}
    return {
        "adam": torch.optim.AdamW([adam], betas=(0.9, 0.98), weight_decay=0.02, fused=True),
        "muon": torch.optim.Muon([muon], weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    }
