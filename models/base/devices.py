"""What differs between devices: sixteen-bit products, and how arrays get there."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor


def sent(array: NDArray[Any], device: torch.device) -> Tensor:
    """A GPU gets it from pinned memory, so that the CPU can prepare the next batch meanwhile."""
    tensor = torch.as_tensor(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def half_precision(device: torch.device) -> AbstractContextManager[Any]:
    """For inference with a small network. On a CPU it would gain nothing."""
    return torch.autocast("cuda", torch.float16) if device.type == "cuda" else nullcontext()


def has_bfloat16(device: torch.device) -> bool:
    """Elsewhere torch emulates it, which is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
