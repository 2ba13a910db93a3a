"""Precision on processors with and without bfloat16."""

import pytest
import torch

from parakh.training import hardware


@pytest.mark.parametrize("has_bfloat16", [False, True])
def test_muon_rounds_to_bfloat16_only_where_the_processor_has_it(monkeypatch, has_bfloat16):
    monkeypatch.setattr(hardware, "has_bfloat16", lambda device: has_bfloat16)
    matrix = torch.zeros(8, 8, requires_grad=True)
    matrix.grad = torch.randn(8, 8, generator=torch.Generator().manual_seed(0))
    with hardware.never_emulating(torch.device("cpu")):
        torch.optim.Muon([matrix], lr=1).step()
    assert torch.equal(matrix, matrix.bfloat16().float()) == has_bfloat16
