"""Training the default network on augmented pairs, with an average of its recent weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from parakh.audio import Samples
from parakh.audio.activity import FRAME
from parakh.training.batches import PairSampler
from parakh.training.checkpoints import Checkpoint, History, best_device
from parakh.training.networks.ensemble import Ensemble
from parakh.training.store import Store, Track

PAIRS = 12
# Mostly short, for more clips a step; some long, so that every length of window is met.
LENGTHS_IN_FRAMES = (24, 32, 40, 48, 48, 72)
VALIDATION_BATCHES, CHECKS = 16, 40
WARM_UP, DECAY = 0.02, 0.6  # shares of the run
AVERAGED = 0.08  # share of the run that the average remembers


@dataclass(frozen=True)
class Plan:
    steps: int
    branches: tuple[str, ...] = ("whisper", "phase")
    pretrained_rate: float = 1.5e-4
    fresh_rate: float = 1.5e-3
    matrix_rate: float = 3e-3
    seed: int = 0


def fit_ensemble(
    training: Store,
    validation: Store,
    ambience: Sequence[Samples],
    plan: Plan,
    checkpoint_path: Path,
    track: Track,
) -> tuple[Ensemble, History]:
    torch.manual_seed(plan.seed)
    device = best_device()
    network = Ensemble(plan.branches).to(device).train()
    smoothing = get_ema_multi_avg_fn(max(1 - 1 / (AVERAGED * plan.steps), 0))
    average = AveragedModel(network, multi_avg_fn=smoothing, use_buffers=True).eval()
    optimisers = _optimisers(network, plan)
    parts = {"network": network, "average": average, **optimisers}
    checkpoint = Checkpoint(checkpoint_path, parts)
    history = checkpoint.resume("step")

    def losses(model: Ensemble, batch: tuple[Samples, Samples]) -> torch.Tensor:
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
            return model.loss(*(torch.from_numpy(array).to(device) for array in batch))

    sampler, checker = PairSampler(training, ambience), PairSampler(validation, ambience)
    checks = [
        _batch(checker, number, plan) for number in range(min(VALIDATION_BATCHES, plan.steps))
    ]
    recent = []
    for step in track(range(history.last + 1, plan.steps + 1), "Training"):
        loss = losses(network, _batch(sampler, step, plan))
        loss.sum().backward()
        for branch in network.branches.values():
            torch.nn.utils.clip_grad_norm_(branch.parameters(), 2.0)
        share = step / (plan.steps + 1)
        for optimiser in optimisers.values():
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * min(share / WARM_UP, 1, (1 - share) / DECAY)
            optimiser.step()
            optimiser.zero_grad()
        average.update_parameters(network)
        recent.append(loss.mean().item())
        if step % max(plan.steps // CHECKS, 100) == 0 or step == plan.steps:
            with torch.no_grad():
                checked = torch.stack([losses(average.module, batch) for batch in checks])  # type: ignore[arg-type]
            history.add(step, float(np.mean(recent)), checked.mean().item())
            checkpoint.save(history)
            recent = []
    network.load_state_dict(average.module.state_dict())
    return network.cpu().eval(), history


def _batch(sampler: PairSampler, step: int, plan: Plan) -> tuple[Samples, Samples]:
    """Set by the step alone, so that a resumed run meets the same batches."""
    length = FRAME * LENGTHS_IN_FRAMES[step % len(LENGTHS_IN_FRAMES)]
    return sampler.batch(PAIRS, length, np.random.default_rng([plan.seed, step]))


def _has_bfloat16(device: torch.device) -> bool:
    """In hardware it trains three times as fast; emulated, it is far slower."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _optimisers(network: Ensemble, plan: Plan) -> dict[str, torch.optim.Optimizer]:
    def group(kind: str, rate: float) -> dict:
        named = network.named_parameters()
        return {"params": [value for name, value in named if kind_of(name) == kind], "peak": rate}

    def kind_of(name: str) -> str:
        return next((kind for kind in ("pretrained", "matrix") if kind in name), "fresh")

    groups = [group("pretrained", plan.pretrained_rate), group("fresh", plan.fresh_rate)]
    muon = [group("matrix", plan.matrix_rate)]
    return {
        "adam": torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True),
        "muon": torch.optim.Muon(muon, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    }
