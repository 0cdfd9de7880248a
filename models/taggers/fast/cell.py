"""The LSTM's cell with sigmoids alone, and the weights that suit it.

Torch's tanh costs three times its sigmoid, so each tanh(x) is 2 * (sigmoid(2x) - 0.5), with the factors
moved into the weights: `cell` holds twice the LSTM's cell, and `hidden` half of its hidden state.
"""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn


class Layer(NamedTuple):
    """A linear layer over a word's type vector and hidden state."""

    from_type: Tensor  # [..., outputs, type_width]
    from_hidden: Tensor  # [..., outputs, hidden]
    bias: Tensor  # [..., outputs]

    @classmethod
    def gates(cls, lstm: nn.LSTM) -> Self:
        """With the two directions first."""

        def both(name: str) -> Tensor:
            return torch.stack([getattr(lstm, f"{name}_l0"), getattr(lstm, f"{name}_l0_reverse")])

        doubled = torch.tensor([1.0, 1, 2, 1]).repeat_interleave(lstm.hidden_size)
        return cls(
            both("weight_ih") * doubled[:, None],
            2 * both("weight_hh") * doubled[:, None],
            (both("bias_ih") + both("bias_hh")) * doubled,
        )

    @classmethod
    def merge(cls, lstm: nn.LSTM, merge: nn.Linear) -> Self:
        from_type, from_hidden = merge.weight.split([lstm.input_size, 2 * lstm.hidden_size], 1)
        return cls(from_type.contiguous(), 2 * from_hidden.contiguous(), merge.bias.detach())


def advance(gates: Tensor, cell: Tensor, hidden: Tensor | None = None) -> Tensor:
    """The next hidden state, in `hidden` if that is given. This changes `cell` and uses up `gates`."""
    write, forget, content, show = gates.sigmoid_().chunk(4, dim=-1)
    cell.mul_(forget).addcmul_(write, content.sub_(0.5), value=4)
    return torch.mul(show, cell.sigmoid().sub_(0.5), out=hidden)
