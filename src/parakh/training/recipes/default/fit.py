"""Training the frame network on augmented pairs, with an average of its recent weights.

The learning rate falls to nothing over the last part of the run. A longer run goes on from there
at its own rate, so that no step is thrown away.
"""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as entropy
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset

from parakh.audio.activity import FRAME_S
from parakh.cores import CAN_FORK, usable_cores
from parakh.training.checkpoints import Checkpoint, History
from parakh.training.data.sampler import Batch, Sampler
from parakh.training.data.store import Progress
from parakh.training.hardware import best_device, fast_precision, never_emulating
from parakh.training.recipes.default.losses import correcting_loss, label_loss
from parakh.training.recipes.default.network import FrameNetwork

PAIRS = 16
LENGTHS_IN_FRAMES = (64, 40, 64, 24, 80, 48)  # as the windows of `check` have them
HOURS_A_STEP = 2 * PAIRS * float(np.mean(LENGTHS_IN_FRAMES)) * FRAME_S / 3600
ADAM_RATE, MUON_RATE = 1e-3, 3e-3
FINE_TUNING_RATE = 0.05  # as a share of those
DEGRADED = 0.85  # share of pairs
WARM_UP_STEPS, EASING_IN_STEPS = 100, 1500
SLOWING_FROM_STEP = 7000  # the rate then falls with the square root of the step
COOLING, AVERAGED = 0.35, 0.02  # shares of the run
MOST_AVERAGED_STEPS = 200  # over more, the weights no longer suit their averaged statistics
CONDITIONS_WEIGHT = 0.6
VALIDATION_BATCHES, STEPS_A_CHECKPOINT = 12, 250


@dataclass(frozen=True)
class Batches(Dataset):
    """Set by the step alone, so that a resumed run meets the same batches."""

    sampler: Sampler
    easing_in: bool

    def __getitem__(self, step: int) -> Batch:
        frames = LENGTHS_IN_FRAMES[step % len(LENGTHS_IN_FRAMES)]
        # The traces of synthesis are faint, so they are learnt on clean speech first.
        eased = np.interp(step, [0, EASING_IN_STEPS], [0.15, DEGRADED])
        degraded = eased if self.easing_in else DEGRADED
        return self.sampler.batch(PAIRS, frames, degraded, np.random.default_rng([0, step]))


def rate_share(step: int, steps: int) -> float:
    warming = step / min(WARM_UP_STEPS, steps / 10)
    cooling = (steps + 1 - step) / (COOLING * steps + 1)
    return min(warming, 1, cooling) * min((SLOWING_FROM_STEP / step) ** 0.5, 1)


def fit_network(
    network: FrameNetwork,
    training: Batches,
    validation: Batches,
    steps: int,
    checkpoint_path: Path,
    track: Progress,
    fine_tuning: bool = False,
) -> History:
    """Leaves the averaged weights in `network`."""
    device = best_device()
    # A few clips must not shift the statistics that a whole corpus set.
    network.to(device).train(not fine_tuning)
    start = deepcopy(network).requires_grad_(False) if fine_tuning else None
    rate = FINE_TUNING_RATE if fine_tuning else 1
    smoothing = get_ema_multi_avg_fn(1 - 1 / np.clip(AVERAGED * steps, 1, MOST_AVERAGED_STEPS))
    average = AveragedModel(network, multi_avg_fn=smoothing, use_buffers=True).eval()
    optimisers = _optimisers(network)
    checkpoint = Checkpoint(checkpoint_path, {"network": network, "average": average, **optimisers})
    history = checkpoint.resume("step")

    def losses(model: torch.nn.Module, batch: Batch) -> tuple[Tensor, Tensor]:
        waves, is_fake, conditions = (torch.as_tensor(array).to(device) for array in batch)
        with fast_precision(device):
            outputs, known = model(waves), start and start(waves)
        of_conditions = entropy(outputs.conditions, conditions)
        if known:
            return correcting_loss(outputs, is_fake, known.logits), of_conditions
        return label_loss(outputs, is_fake), of_conditions

    checks = [validation[step] for step in range(min(VALIDATION_BATCHES, steps))]
    remaining, recent = range(history.last + 1, steps + 1), []
    for step, batch in zip(track(remaining, "Training"), _loaded(training, remaining), strict=True):
        of_scores, of_conditions = losses(network, batch)
        (of_scores + CONDITIONS_WEIGHT * of_conditions).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for optimiser in optimisers.values():
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * rate * rate_share(step, steps)
            with never_emulating(device):
                optimiser.step()
            optimiser.zero_grad()
        average.update_parameters(network)
        recent.append(of_scores.detach())  # reading it now would wait for the GPU
        if step % STEPS_A_CHECKPOINT == 0 or step == steps:
            with torch.no_grad():
                checked = torch.stack([losses(average.module, each)[0] for each in checks])
            history.add(step, torch.stack(recent).mean().item(), checked.mean().item())
            checkpoint.save(history)
            recent = []
    network.load_state_dict(average.module.state_dict())
    network.cpu().eval()
    return history


def _loaded(batches: Batches, steps: range) -> Iterator[Batch]:
    # A GPU needs all the spare cores to feed it; on a processor, loading takes a third of the time.
    on_gpu = best_device().type == "cuda"
    workers = max(usable_cores() - 1 if on_gpu else usable_cores() // 2, 1)
    own_chance = torch.Generator()  # or starting the loader would move the network's
    return iter(
        DataLoader(
            batches,
            None,
            sampler=steps,
            num_workers=workers,
            prefetch_factor=8,
            pin_memory=on_gpu,
            # Forks share the decoded speech; any other worker is sent its own copy.
            multiprocessing_context="fork" if CAN_FORK else None,
            generator=own_chance,
        )
    )


def _optimisers(network: FrameNetwork) -> dict[str, torch.optim.Optimizer]:
    named = list(network.named_parameters())
    adam = {"params": [value for name, value in named if "matrix" not in name], "peak": ADAM_RATE}
    muon = {"params": [value for name, value in named if "matrix" in name], "peak": MUON_RATE}
    return {
        "adam": torch.optim.AdamW([adam], betas=(0.9, 0.98), weight_decay=0.02, fused=True),
        "muon": torch.optim.Muon([muon], weight_decay=0.06, adjust_lr_fn="match_rms_adamw"),
    }
