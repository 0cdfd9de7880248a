"""What differs between devices: sixteen-bit products, and how arrays get there."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor


def to_device(array: NDArray[Any], device: torch.device) -> Tensor:
    """A GPU gets it from pinned memory, so that the CPU can prepare the next batch meanwhile."""
    tensor = torch.as_tensor(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def half_precision(device: torch.device) -> AbstractContextManager[Any]:
    """For inference with a small network. On a CPU it would gain nothing."""
    return torch.autocast("cuda", torch.float16) if device.type == "cuda" else nullcontext()


def mixed_precision(device: torch.device) -> AbstractContextManager[Any]:
    """For a large network, in training too, where float16 would lose small gradients."""
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.autocast("cuda", torch.bfloat16)
    return nullcontext()
