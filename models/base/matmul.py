"""Matrix products for inference, through oneDNN where that is faster.

Torch leaves float32 products to MKL, which uses AVX-512 on Intel's processors alone. oneDNN uses it on
AMD's too, where it is twice as fast. It is reached through the operator that `torch.compile` emits.
"""

import torch
from torch import Tensor, nn

HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
_FEWEST_ROWS = 24
_FINEST_STEP = 8


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """[rows, in] and [out, in] -> [rows, out]"""
    if not _suits(inputs):
        return nn.functional.linear(inputs, weight, bias)
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise.default(
        _padded(inputs), weight, bias, "none", [], ""
    )
    return outputs[: len(inputs)]


def add_products(totals: Tensor, inputs: Tensor, weights: Tensor) -> None:
    """[n, rows, out] += [n, rows, in] and [n, out, in]"""
    if not _suits(inputs):
        totals.baddbmm_(inputs, weights.mT)
        return
    for total, rows, weight in zip(totals, inputs, weights, strict=True):
        total.add_(linear(rows, weight))


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


def _padded(inputs: Tensor) -> Tensor:
    """oneDNN keeps a megabyte of kernels for each shape, so the rows are rounded up to one of few sizes."""
    missing = -len(inputs) % max(_FINEST_STEP, 1 << (len(inputs).bit_length() - 3))
    return nn.functional.pad(inputs, (0, 0, 0, missing)) if missing else inputs


def _suits(inputs: Tensor) -> bool:
    return HAS_ONEDNN and inputs.is_cpu and inputs.shape[-2] >= _FEWEST_ROWS and not torch.is_grad_enabled()
