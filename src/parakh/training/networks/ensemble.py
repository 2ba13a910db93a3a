"""The default network: members that learnt apart, and so make different mistakes."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

TYPICAL_LOGIT = 2.5


class Ensemble(nn.Module):
    def __init__(self, shares: Mapping[nn.Module, float], examples: Sequence[Tensor]) -> None:
        """Each member gets its share of the vote, by the spread of its logits on `examples`."""
        super().__init__()
        self.members = nn.ModuleList(shares).eval()
        self.weights = []
        for member, share in shares.items():
            with torch.no_grad():
                spread = torch.cat(list(map(member, examples))).std().item()
            self.weights.append(share * TYPICAL_LOGIT / max(spread, 1))

    def forward(self, waves: Tensor) -> Tensor:
        votes = zip(self.members, self.weights, strict=True)
        return torch.stack([member(waves) * weight for member, weight in votes]).sum(dim=0)
