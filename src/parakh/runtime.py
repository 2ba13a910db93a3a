"""ONNX Runtime sessions, set up alike for every graph."""

import os

# ONNX Runtime reads this as it loads; nothing may leave the machine.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

onnxruntime.disable_telemetry_events()

type Session = onnxruntime.InferenceSession


def open_session(graph: bytes, *, gpu: bool = False) -> Session:
    """A single-threaded session: whole windows and files parallelise better than operators."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 4
    wanted = ["CUDAExecutionProvider"] if gpu else []
    providers = [name for name in wanted if name in onnxruntime.get_available_providers()]
    return onnxruntime.InferenceSession(
        graph, options, providers=[*providers, "CPUExecutionProvider"]
    )
