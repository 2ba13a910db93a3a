"""The default network in int8, for size and speed."""

import logging
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization

# Seven bits, since eight overflow on processors without VNNI.
WEIGHTS = {"per_channel": True, "reduce_range": True, "weight_type": quantization.QuantType.QInt8}


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, examples: Sequence[Mapping[str, np.ndarray]]) -> None:
        self._inputs = map(dict, examples)

    def get_next(self) -> dict | None:
        return next(self._inputs, None)


def quantised(graph: bytes, examples: Sequence[Mapping[str, np.ndarray]]) -> bytes:
    """The ranges are fixed by `examples`."""
    logging.getLogger().setLevel(logging.ERROR)  # the quantiser gives its advice to the root logger
    with tempfile.TemporaryDirectory() as folder:
        folded, done = (str(Path(folder) / f"{step}.onnx") for step in range(2))
        # Batch normalisation must first be folded into the convolutions.
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = folded
        onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        # The first block keeps its precision, because it reads the phase itself.
        names = [node.name for node in onnx.load(folded).graph.node]
        layers = [name for name in names if "/blocks/" in name or "/context/" in name]
        quantization.quantize_static(
            folded,
            done,
            _Examples(examples),
            quant_format=quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Add", "Relu"],
            nodes_to_quantize=[name for name in layers if "/blocks.0/" not in name],
            activation_type=quantization.QuantType.QUInt8,
            **WEIGHTS,
        )
        return Path(done).read_bytes()
