"""The default network in int8, for size and speed."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

import onnx
import onnxruntime
from onnxruntime import quantization

from parakh.audio import Samples

# Seven bits, since eight overflow on processors without VNNI.
WEIGHTS = {"per_channel": True, "reduce_range": True, "weight_type": quantization.QuantType.QInt8}


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, examples: Sequence[Samples]) -> None:
        self._inputs = ({"waves": example[None]} for example in examples)

    def get_next(self) -> dict | None:
        return next(self._inputs, None)


def quantised(graph: bytes, examples: Sequence[Samples]) -> bytes:
    """Matrix products scale to each window; convolutions have ranges fixed by `examples`."""
    logging.getLogger().setLevel(logging.ERROR)  # the quantiser gives its advice to the root logger
    with tempfile.TemporaryDirectory() as folder:
        products, folded, done = (str(Path(folder) / f"{step}.onnx") for step in range(3))
        model = onnx.load_from_string(graph)
        quantization.quantize_dynamic(model, products, ["MatMul"], **WEIGHTS)
        # Batch normalisation must first be folded into the convolutions.
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = folded
        onnxruntime.InferenceSession(products, options, ["CPUExecutionProvider"])
        # The first block keeps its precision, because it reads the phase itself.
        names = [node.name for node in onnx.load(folded).graph.node]
        quantization.quantize_static(
            folded,
            done,
            _Examples(examples),
            quant_format=quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Add", "Relu"],
            nodes_to_quantize=[n for n in names if "/blocks/" in n and "/blocks.0/" not in n],
            activation_type=quantization.QuantType.QUInt8,
            **WEIGHTS,
        )
        return Path(done).read_bytes()
