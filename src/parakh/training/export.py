"""From PyTorch to an ONNX graph, refused unless the two agree."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
import torch

from parakh.audio import Samples
from parakh.detection.listening import network_logit
from parakh.errors import ErrorCode, ParakhError
from parakh.runtime import open_session
from parakh.training.quantise import quantised

EXACT, ROUNDED = 5e-3, 1.0  # the most that a logit may move in export, and then in int8


def export(network: torch.nn.Module, examples: Sequence[Samples], *, int8: bool = False) -> bytes:
    """The graph takes `waves`, one window of any length that the examples have."""
    network.eval()
    with torch.no_grad():
        expected = [network(torch.from_numpy(example)[None]).item() for example in examples]
    file = io.BytesIO()
    varying = {"waves": {1: "samples"}} if len({len(example) for example in examples}) > 1 else {}
    with warnings.catch_warnings(action="ignore"):  # of tracing, which `_verify` checks
        torch.onnx.export(
            network,
            (torch.from_numpy(examples[0])[None],),
            file,  # type: ignore[arg-type]
            input_names=["waves"],
            output_names=["logit"],
            dynamic_axes=varying,
            dynamo=False,
        )
    graph = _verify(file.getvalue(), examples, expected, EXACT)
    return _verify(quantised(graph, examples), examples, expected, ROUNDED) if int8 else graph


def _verify(
    graph: bytes, examples: Sequence[Samples], expected: list[float], limit: float
) -> bytes:
    found = list(map(network_logit(open_session(graph)), examples))
    if not (gap := np.abs(np.subtract(found, expected)).max()) <= limit:
        message = f"The exported graph differs from PyTorch by {gap:.3g}; the limit is {limit}."
        raise ParakhError(ErrorCode.BAD_MODEL, message)
    return graph
