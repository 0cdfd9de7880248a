"""The encoder in float32, with each type's share of the biLSTM and of the layer after it computed once."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from morphray.models.base.arrays import Ints
from morphray.models.base.matmul import add_products, linear
from morphray.models.taggers.default.network import DefaultNetwork
from morphray.models.taggers.fast.lstm import ContextWeights, StepOrder, advance


class TypeProjections(NamedTuple):
    """What each type adds, whatever its context."""

    gates: Tensor  # [types * directions, 4 * hidden_width]
    merged: Tensor  # [types, output_width]


class FloatEncoder:
    sentences_at_once = 128

    @torch.no_grad()
    def __init__(self, network: DefaultNetwork) -> None:
        self.mix, self._width = network.types.mix, network.context.hidden_size
        self._gates, self._merge = (
            ContextWeights.gates(network.context),
            ContextWeights.merge(network.context, network.merge),
        )

    def prepare(self, vectors: Tensor) -> TypeProjections:
        gates = linear(vectors, self._gates.from_type.flatten(0, 1), self._gates.bias.flatten())
        merged = linear(vectors, self._merge.from_type, self._merge.bias)
        return TypeProjections(gates.view(2 * len(vectors), -1), merged)

    def __call__(self, prepared: TypeProjections, types: Ints, lengths: Ints) -> Tensor:
        order = StepOrder.of(types, lengths)
        states = linear(order.by_word(self._run(prepared.gates, order)), self._merge.from_hidden)
        return nn.functional.gelu(states.add_(prepared.merged.index_select(0, torch.from_numpy(types))))

    def _run(self, table: Tensor, order: StepOrder) -> Tensor:
        states = torch.empty(len(order.rows), self._width)
        cell, hidden = torch.zeros(2, order.sizes[0] // 2, self._width), None
        for rows, step_states in zip(order.rows.split(order.sizes), states.split(order.sizes), strict=True):
            n = len(rows) // 2
            gates = table.index_select(0, rows).view(2, n, -1)
            if hidden is not None:
                add_products(gates, hidden[:, :n], self._gates.from_hidden)
            hidden = advance(gates, cell[:, :n], step_states.view(2, n, -1))
        return states
