"""The encoder with 8-bit products, which VNNI computes four times as fast as those in float32.

Rounding to 8 bits would blow up the last-digit differences that a float product shows from batch to batch.
So every product before the last rounding is in integers, whose sums are exact.
"""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from morphray.models.base.arrays import Ints
from morphray.models.base.matmul import HAS_ONEDNN
from morphray.models.taggers.default.network import DefaultNetwork
from morphray.models.taggers.fast.lstm import ContextWeights, StepOrder, advance

_TOP = 127
_TYPE_UNIT = 7 / _TOP
"""A type's vector is normalised, and few of its numbers lie beyond seven standard deviations."""
_HIDDEN_UNIT = 0.5 / _TOP
_TINY = 1e-20


def has_vnni() -> bool:
    """Without it, torch multiplies integers in a plain loop. If oneDNN is told to shun it, sums saturate."""
    if not (HAS_ONEDNN and hasattr(torch, "_int_mm") and torch.cpu.get_capabilities().get("avx512_vnni")):
        return False
    extreme = torch.full((64, 64), _TOP, dtype=torch.int8)
    return bool((torch._int_mm(extreme, extreme) == 64 * _TOP**2).all())


class _QuantizedLinear(NamedTuple):
    weights: Tensor  # [..., inputs, outputs], int8
    units: Tensor  # [..., 1, outputs]
    bias: Tensor  # [..., 1, outputs]

    @classmethod
    def of(cls, weights: Tensor, bias: Tensor) -> Self:
        whole, units = _rounded(weights)
        return cls(whole.mT.contiguous(), units.mT.contiguous(), bias.detach().unsqueeze(-2))

    @classmethod
    def over_context(cls, layer: ContextWeights, norm: nn.LayerNorm) -> Self:
        """It takes a rounded type vector and hidden state side by side, and does the norm's scaling too."""
        weights = [layer.from_type * norm.weight * _TYPE_UNIT, layer.from_hidden * _HIDDEN_UNIT]
        return cls.of(torch.cat(weights, -1), layer.bias + layer.from_type @ norm.bias)

    def __call__(self, inputs: Tensor) -> Tensor:
        """[rows, inputs], int8 -> [rows, outputs]"""
        return self.scale(torch._int_mm(inputs, self.weights).float())

    def of_floats(self, inputs: Tensor) -> Tensor:
        whole, units = _rounded(inputs)
        return self.scale(torch._int_mm(whole, self.weights).float().mul_(units))

    def scale(self, sums: Tensor) -> Tensor:
        return torch.addcmul(self.bias, sums, self.units, out=sums)


class IntegerEncoder:
    sentences_at_once = 256

    @torch.no_grad()
    def __init__(self, network: DefaultNetwork) -> None:
        *layers, norm = network.types.mix
        assert isinstance(norm, nn.LayerNorm)
        self._widen, self._narrow = (
            _QuantizedLinear.of(x.weight, x.bias) for x in layers if isinstance(x, nn.Linear)
        )
        self._gates = _QuantizedLinear.over_context(ContextWeights.gates(network.context), norm)
        self._merge = _QuantizedLinear.over_context(
            ContextWeights.merge(network.context, network.merge), norm
        )
        self._width, self._eps = network.context.hidden_size, norm.eps

    def mix(self, sums: Tensor) -> Tensor:
        vectors = self._narrow.of_floats(self._widen.of_floats(sums).relu_())
        vectors = nn.functional.layer_norm(vectors, vectors.shape[1:], eps=self._eps)
        return vectors.div_(_TYPE_UNIT).round_().clamp_(-_TOP, _TOP).to(torch.int8)

    def prepare(self, vectors: Tensor) -> Tensor:
        """Multiplying a type's vector again for each word costs less than fetching its share from memory."""
        return vectors

    def __call__(self, prepared: Tensor, types: Ints, lengths: Ints) -> Tensor:
        order = StepOrder.of(types, lengths)
        hidden = order.by_word(self._run(prepared.index_select(0, order.rows // 2), order.sizes))
        vectors = prepared.index_select(0, torch.from_numpy(types))
        return nn.functional.gelu(self._merge(torch.cat([vectors, hidden], 1)))

    def _run(self, vectors: Tensor, sizes: list[int]) -> Tensor:
        states = vectors.new_empty(len(vectors), self._width)
        cell = torch.zeros(2, sizes[0] // 2, self._width)
        hidden, (forwards, backwards) = cell.to(torch.int8), self._gates.weights
        for step_vectors, step_states in zip(vectors.split(sizes), states.split(sizes), strict=True):
            n = len(step_vectors) // 2
            inputs = torch.cat([step_vectors.view(2, n, -1), hidden[:, :n]], 2)
            sums = torch.empty(2, n, 4 * self._width, dtype=torch.int32)
            torch._int_mm(inputs[0], forwards, out=sums[0])
            torch._int_mm(inputs[1], backwards, out=sums[1])
            exact = advance(self._gates.scale(sums.float()), cell[:, :n])
            hidden = step_states.view(2, n, -1).copy_(exact.mul_(1 / _HIDDEN_UNIT).round_())
        return states


def _rounded(values: Tensor) -> tuple[Tensor, Tensor]:
    """Each row in 8 bits, and what 1 stands for in it."""
    units = values.abs().amax(-1, keepdim=True).clamp_(min=_TINY) / _TOP
    return (values / units).round_().to(torch.int8), units
