"""What differs between devices: choosing one, how arrays get there, and sixteen-bit products."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from morphray.models.base.errors import MorphrayError


def choose_device(wanted: str = "auto") -> str:
    """`auto` is a CUDA GPU if torch can compute on one, and else the CPU. Any other must work as given."""
    if wanted == "auto":
        return "cuda" if _computes("cuda") else "cpu"
    if not _computes(wanted):
        usable = "'cpu' or 'cuda'" if _computes("cuda") else "'cpu', as it finds no CUDA GPU"
        raise MorphrayError(f"torch cannot use the device {wanted!r}: give {usable}")
    return wanted


def _computes(device: str) -> bool:
    try:
        return bool(torch.ones(1, device=device).sum() == 1)
    except (RuntimeError, AssertionError, ImportError):  # each backend fails in its own way
        return False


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
