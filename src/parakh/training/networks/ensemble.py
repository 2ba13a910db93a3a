"""The default network: members that learnt apart, and so make different mistakes."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

TYPICAL_LOGIT = 2.5


class Ensemble(nn.Module):
    """Each member gets an equal say, by the spread of its logits on `examples`."""

    def __init__(self, members: Sequence[nn.Module], examples: Sequence[Tensor]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members).eval()
        with torch.no_grad():
            spreads = [torch.cat(list(map(member, examples))).std().item() for member in members]
        self.weights = [TYPICAL_LOGIT / len(members) / max(spread, 1) for spread in spreads]

    def forward(self, waves: Tensor) -> Tensor:
        votes = zip(self.members, self.weights, strict=True)
        return torch.stack([member(waves) * weight for member, weight in votes]).sum(dim=0)
