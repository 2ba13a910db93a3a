"""The default network: branches that learn apart and vote together."""

import torch
from torch import Tensor, nn

from parakh.training.networks.phase import PhaseBranch
from parakh.training.networks.whisper import WhisperBranch

BRANCHES = {"whisper": WhisperBranch, "phase": PhaseBranch}
QUIET = 0.005  # frames this far under the mean power count half: pauses tell of the room only


class Ensemble(nn.Module):
    def __init__(self, names: tuple[str, ...]) -> None:
        super().__init__()
        self.branches = nn.ModuleDict({name: BRANCHES[name]() for name in names})

    def frames(self, waves: Tensor) -> list[tuple[Tensor, Tensor]]:
        """For each branch, frame logits and weights that sum to one."""
        waves = waves * (waves.square().mean(dim=1, keepdim=True) + 1e-24).rsqrt()
        votes = []
        for branch in self.branches.values():
            logits, power = branch(waves)
            weights = power / (power + QUIET * power.mean(dim=1, keepdim=True) + 1e-12) + 1e-6
            votes.append((logits.float(), weights / weights.sum(dim=1, keepdim=True)))
        return votes

    def forward(self, waves: Tensor) -> Tensor:
        """One logit a window."""
        return torch.stack([(z * weights).sum(1) for z, weights in self.frames(waves)]).mean(0)

    def loss(self, waves: Tensor, is_fake: Tensor) -> Tensor:
        """Each branch's own, so that neither can lean on the other."""
        entropy = nn.functional.binary_cross_entropy_with_logits
        target = 0.02 + 0.96 * is_fake  # a few labels are wrong
        losses = []
        for logits, weights in self.frames(waves):
            by_frame = entropy(logits, target[:, None].expand_as(logits), reduction="none")
            by_window = entropy((logits * weights).sum(1), target)
            losses.append(0.7 * by_window + 0.3 * (by_frame * weights).sum(1).mean())
        return torch.stack(losses)
