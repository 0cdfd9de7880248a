"""One step of the biLSTM, and the order in which it works through sentences of unlike lengths.

Torch's tanh costs three times its sigmoid, so each tanh(x) is 2 * (sigmoid(2x) - 0.5), with the factors
moved into the weights: `cell` holds twice the LSTM's cell, and `hidden` half of its hidden state.
"""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from morphray.models.base.arrays import Ints, bounds_of, ranges


class ContextWeights(NamedTuple):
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


class StepOrder(NamedTuple):
    """Each step has a row for each sentence that is still going: first all forwards, then all backwards."""

    rows: Tensor  # [2 * words]: twice the word's type, plus 1 going backwards
    sizes: list[int]  # [steps]: how many rows each has
    places: Tensor  # [words * directions], into the rows

    @classmethod
    def of(cls, types: Ints, lengths: Ints) -> Self:
        """For sentences that lie end to end, the longest first."""
        counts = np.cumsum(np.bincount(lengths)[:0:-1])[::-1]  # [steps]
        steps, sentences = np.repeat(np.arange(len(counts)), counts), ranges(np.zeros_like(counts), counts)
        bounds, firsts = bounds_of(lengths), 2 * bounds_of(counts)[steps]
        places = np.empty((len(types), 2), np.int64)
        forwards, backwards = places.T
        forwards[bounds[sentences] + steps] = firsts + sentences
        backwards[bounds[sentences + 1] - 1 - steps] = firsts + counts[steps] + sentences
        rows = np.empty(2 * len(types), np.int64)
        rows[forwards], rows[backwards] = 2 * types, 2 * types + 1
        return cls(torch.from_numpy(rows), (2 * counts).tolist(), torch.from_numpy(places.ravel()))

    def by_word(self, states: Tensor) -> Tensor:
        """[2 * words, width] -> [words, 2 * width]"""
        return states.index_select(0, self.places).view(-1, 2 * states.shape[1])
