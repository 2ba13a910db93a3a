"""A frame network that starts with what the smaller CNN of a 0.1.0 bundle has learnt.

Each of that CNN's layers fills a corner of its wider twin. The new inputs and layers start
silent, so the scores are at first the same, and training then puts them to use.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array
from torch import Tensor, nn

from parakh.audio import Samples
from parakh.training.recipes.default.network import Block, FrameNetwork

MEMBER = "/members.0/blocks/", "/members.0/head/"
LAYERS = 11
# Normalisation makes a layer's scale arbitrary, but its learning rate is relative to it.
# This is about where weight decay holds it.
WEIGHT_RMS = 0.08
FAINT = 0.02  # the gain of a new layer

Layer = tuple[Tensor, Tensor]  # a kernel and its bias


def released_layers(graph: bytes) -> list[Layer]:
    """Empty if the graph holds no such CNN."""
    layers = list(_convolutions(onnx.load_from_string(graph).graph))
    return layers if len(layers) == LAYERS else []


def grown(released: Sequence[Layer], waves: Samples) -> FrameNetwork:
    """`waves` set the normalisation."""
    network, (*layers, (kernel, bias)) = FrameNetwork(), released
    blocks = [module for module in network.modules() if isinstance(module, Block)]
    with torch.no_grad():
        network.score.weight.zero_()[:, : kernel.shape[1]] = kernel
        network.score.bias = nn.Parameter(bias)
        for block in blocks:
            block.matrix.normal_(std=WEIGHT_RMS)
        for block in blocks[len(layers) :]:
            block.norm.weight.fill_(FAINT)
        hooks = [_inherit(block, *layer) for block, layer in zip(blocks, layers, strict=False)]
        network.eval()(torch.from_numpy(waves))
    for hook in hooks:
        hook.remove()
    return network


def _inherit(block: Block, kernel: Tensor, bias: Tensor) -> torch.utils.hooks.RemovableHandle:
    outputs, inputs = kernel.shape[:2]
    scale = WEIGHT_RMS / kernel.square().mean(dim=(1, 2, 3)).sqrt().clamp(min=1e-8)
    rows = block.matrix.view(block.shape)[:outputs]
    rows.zero_()[:, :inputs] = kernel * scale[:, None, None, None]
    return block.norm.register_forward_pre_hook(partial(_undo_normalisation, scale, bias))


def _undo_normalisation(
    scale: Tensor, bias: Tensor, norm: nn.BatchNorm2d, inputs: tuple[Tensor]
) -> None:
    variance, mean = torch.var_mean(inputs[0], dim=(0, 2, 3))
    norm.running_var, norm.running_mean, kept = variance, mean, len(scale)
    norm.weight[:kept] = (variance[:kept] + norm.eps).sqrt() / scale
    norm.bias[:kept] = mean[:kept] / scale + bias


def _convolutions(graph: onnx.GraphProto) -> Iterator[Layer]:
    """Each kernel and bias, with the normalisation folded in."""
    arrays = {each.name: to_array(each).astype(np.float32) for each in graph.initializer}
    for node in graph.node:
        if not node.name.startswith(MEMBER):
            continue
        if node.op_type == "Conv":
            yield torch.tensor(arrays[node.input[1]]), torch.tensor(arrays[node.input[2]])
        elif node.op_type == "QLinearConv":
            step, kernel, steps, bias = (torch.tensor(arrays[node.input[i]]) for i in (1, 3, 4, 8))
            yield kernel * steps[:, None, None, None], bias * steps * step
