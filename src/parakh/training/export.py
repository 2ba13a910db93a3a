"""From PyTorch to an ONNX graph, refused unless the two agree."""

import io
import warnings
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import torch

from parakh.errors import ErrorCode, ParakhError
from parakh.runtime import open_session
from parakh.training.quantise import quantised

EXACT, ROUNDED = 5e-3, 0.5  # the most that an output may move on average: in export, then in int8
COARSE = 1.0  # in int8, for an output that has no frames to even out its error

Inputs = Mapping[str, np.ndarray]


def export(
    network: torch.nn.Module,
    examples: Sequence[Inputs],
    outputs: Sequence[str],
    *,
    int8: bool = False,
    coarse: Collection[str] = (),
) -> bytes:
    """An axis on which the examples differ may have any length in the graph."""
    network.eval()
    tensors = [tuple(map(torch.from_numpy, example.values())) for example in examples]
    with torch.no_grad():
        expected = [network(*inputs) for inputs in tensors]
    expected = [each if isinstance(each, tuple) else (each,) for each in expected]
    varying = {
        name: {
            axis: f"{name}_{axis}"
            for axis, lengths in enumerate(zip(*(e[name].shape for e in examples), strict=True))
            if len(set(lengths)) > 1
        }
        for name in examples[0]
    }
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of tracing, which `_verify` checks
        torch.onnx.export(
            network,
            tensors[0],
            file,  # type: ignore[arg-type]
            input_names=list(examples[0]),
            output_names=list(outputs),
            dynamic_axes=varying,
            dynamo=False,
        )
    graph = _verify(file.getvalue(), examples, expected, dict.fromkeys(outputs, EXACT))
    limits = {name: COARSE if name in coarse else ROUNDED for name in outputs}
    return _verify(quantised(graph, examples), examples, expected, limits) if int8 else graph


def _verify(
    graph: bytes, examples: Sequence[Inputs], expected: Sequence, limits: Mapping[str, float]
) -> bytes:
    session = open_session(graph)
    for example, outputs in zip(examples, expected, strict=True):
        found = session.run(None, dict(example))
        for own, wanted, limit in zip(found, outputs, limits.values(), strict=True):
            if not (gap := np.abs(own - wanted.numpy()).mean()) <= limit:
                raise ParakhError(
                    ErrorCode.BAD_MODEL,
                    f"The exported graph differs from PyTorch by {gap:.3g}; the limit is {limit}.",
                )
    return graph
