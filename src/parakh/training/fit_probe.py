"""Training a head on frozen Whisper's statistics, which are computed once and then reused."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from parakh.audio import Samples
from parakh.audio.activity import FRAME
from parakh.files import atomic
from parakh.training.batches import PairSampler
from parakh.training.hardware import best_device, fast_precision, has_bfloat16
from parakh.training.networks.phase import smoothed_entropy
from parakh.training.networks.whisper import Probe, WhisperStatistics
from parakh.training.store import Store, Track

PAIRS, BATCHES_A_SHARD = 6, 50
LENGTHS_IN_FRAMES = (64, 64, 48, 32, 64)
DEGRADED = 0.6
PASSES, BATCH, RATE, WEIGHT_DECAY = 8, 256, 1e-3, 0.3


def fit_probe(
    training: Store, ambience: Sequence[Samples], batches: int, folder: Path, track: Track
) -> nn.Module:
    statistics, is_fake = collect(training, ambience, batches, folder, track)
    return nn.Sequential(WhisperStatistics(), fit_head(statistics, is_fake)).eval()


def collect(
    training: Store, ambience: Sequence[Samples], batches: int, folder: Path, track: Track
) -> tuple[Tensor, Tensor]:
    """Kept in shards under `folder`, so that an interruption costs one shard."""
    device = best_device()
    encoder = WhisperStatistics().to(device).eval()
    if has_bfloat16(device):
        encoder.positions = encoder.positions.bfloat16()
        nn.ModuleList([encoder.convolutions, encoder.layers]).bfloat16()
    # Mels hide what tells a classic vocoder's copy from its original, so those only confuse.
    sampler, shards = PairSampler(training.without_classic_vocoders(), ambience, matched=False), []
    for first in track(range(0, batches, BATCHES_A_SHARD), "Listening with Whisper"):
        if not (path := folder / f"{first}.pt").exists():
            parts = []
            for number in range(first, min(first + BATCHES_A_SHARD, batches)):
                length = FRAME * LENGTHS_IN_FRAMES[number % len(LENGTHS_IN_FRAMES)]
                rng = np.random.default_rng([1, number])
                waves, labels = map(torch.from_numpy, sampler.batch(PAIRS, length, DEGRADED, rng))
                parts.append(torch.cat([encoder(waves.to(device)).cpu(), labels[:, None]], dim=1))
            with atomic(path) as scratch:
                torch.save(torch.cat(parts).half(), scratch)
        shards.append(torch.load(path, weights_only=True))
    table = torch.cat(shards)
    return table[:, :-1], table[:, -1].float()


def fit_head(statistics: Tensor, is_fake: Tensor) -> Probe:
    torch.manual_seed(0)
    device = best_device()
    probe = Probe(statistics[:10_000]).to(device).train()
    order = torch.cat([torch.randperm(len(is_fake)) for _ in range(PASSES)]).split(BATCH)
    optimiser = torch.optim.AdamW(probe.parameters(), RATE, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(order))
    for rows in order:
        with fast_precision(device):
            logits = probe(statistics[rows].to(device)).float()
        smoothed_entropy(logits, is_fake[rows].to(device)).mean().backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return probe.cpu().eval()
