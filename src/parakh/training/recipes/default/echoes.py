"""Batches met again. A GPU learns from one far sooner than its processor can make the next."""

from collections import defaultdict, deque

import numpy as np
import torch
from torch import Tensor

from parakh.training.recipes.default.network import HOP

Tensors = tuple[Tensor, ...]  # the fields of a `Batch`, on the device


class Echoes:
    def __init__(self, count: int, most_bytes: int) -> None:
        self._count, self._spare_bytes = count, most_bytes
        self._by_length = defaultdict[int, deque[Tensors]](deque)
        self._rng = np.random.default_rng(0)

    def adding_to(self, batch: Tensors) -> Tensors:
        """`batch`, and then up to `count` earlier ones of its length."""
        earlier = self._by_length[batch[0].shape[1]]
        chosen = self._rng.choice(len(earlier), min(self._count, len(earlier)), replace=False)
        batches = [batch, *(self._varied(*earlier[index]) for index in chosen)]
        earlier.append(batch)
        self._spare_bytes -= batch[0].nbytes
        if self._spare_bytes < 0:
            self._spare_bytes += earlier.popleft()[0].nbytes
        return tuple(torch.cat(field) for field in zip(*batches, strict=True))

    def _varied(self, waves: Tensor, *targets: Tensor) -> Tensors:
        """Shifted by part of a hop, and perhaps upside down, so that its phases are new."""
        shift, sign = self._rng.integers(-HOP // 2, HOP // 2), self._rng.choice([-1, 1])
        return waves.roll(int(shift), dims=1) * int(sign), *targets
