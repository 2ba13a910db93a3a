"""Where to train, and in what precision."""

import torch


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
