"""Where to train, and in what precision."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode


def best_device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    # TF32's ten bits would drown the faint bins of the Fourier transform, which is a convolution.
    torch.backends.cudnn.allow_tf32 = False
    return torch.device("cuda")


def has_bfloat16(device: torch.device) -> bool:
    """In hardware it trains three times as fast; emulated, it is far slower."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def fast_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


def never_emulating(device: torch.device) -> AbstractContextManager:
    """For Muon, which asks for bfloat16 on any processor and has no setting for it."""
    return nullcontext() if has_bfloat16(device) else _InFloat32()


class _InFloat32(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None
    ) -> Any:
        if kwargs and kwargs.get("dtype") is torch.bfloat16:
            kwargs = kwargs | {"dtype": torch.float32}
        return func(*args, **kwargs or {})
