"""The biLSTM and the layer after it, with each type's share of both computed only once."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from morphray.models.batch import Ints, bounds_of, ranges
from morphray.models.taggers.products import add_products, linear


class Shares(NamedTuple):
    """What each type adds, whatever its context."""

    gates: Tensor  # [types * directions, 4 * hidden_width]
    merged: Tensor  # [types, output_width]


class Context:
    """Takes sentences of unlike lengths together, step by step, and drops each from the batch at its end.

    Torch's tanh costs three times its sigmoid, so each tanh(x) is 2 * (sigmoid(2x) - 0.5), with the factors
    moved into the weights: `cell` holds twice the LSTM's cell, and `hidden` half of its hidden state.
    """

    @torch.no_grad()
    def __init__(self, lstm: nn.LSTM, merge: nn.Linear) -> None:
        def both(name: str) -> Tensor:
            return torch.stack([getattr(lstm, f"{name}_l0"), getattr(lstm, f"{name}_l0_reverse")])

        self._width = width = lstm.hidden_size
        doubled = torch.tensor([1.0, 1, 2, 1]).repeat_interleave(width)
        self._from_type = (both("weight_ih") * doubled[:, None]).flatten(0, 1)
        self._from_hidden = 2 * both("weight_hh") * doubled[:, None]
        self._bias = ((both("bias_ih") + both("bias_hh")) * doubled).flatten()
        by_type, by_hidden = merge.weight.split([lstm.input_size, 2 * width], 1)
        self._merge_type, self._merge_bias = by_type.contiguous(), merge.bias.detach()
        self._merge_hidden = 2 * by_hidden.contiguous()

    def shares(self, vectors: Tensor) -> Shares:
        """`vectors`: [types, type_width]"""
        gates = linear(vectors, self._from_type, self._bias).view(2 * len(vectors), -1)
        return Shares(gates, linear(vectors, self._merge_type, self._merge_bias))

    def __call__(self, shares: Shares, types: Ints, lengths: Ints) -> Tensor:
        """The states of sentences that lie end to end, the longest first: [words] -> [words, output_width]"""
        counts = np.cumsum(np.bincount(lengths)[:0:-1])[::-1]  # [steps]: the sentences that are still going
        steps, sentences = np.repeat(np.arange(len(counts)), counts), ranges(np.zeros_like(counts), counts)
        bounds, firsts = bounds_of(lengths), 2 * bounds_of(counts)[steps]
        # Where each word lies in the order of work, in which a step has its forward words, then its backward.
        places = np.empty((len(types), 2), np.int64)
        forwards, backwards = places.T
        forwards[bounds[sentences] + steps] = firsts + sentences
        backwards[bounds[sentences + 1] - 1 - steps] = firsts + counts[steps] + sentences
        rows = np.empty(2 * len(types), np.int64)
        rows[forwards], rows[backwards] = 2 * types, 2 * types + 1

        hidden = self._run(shares.gates, torch.from_numpy(rows), (2 * counts).tolist())
        hidden = hidden.index_select(0, torch.from_numpy(places.ravel())).view(len(types), -1)
        states = linear(hidden, self._merge_hidden)
        return nn.functional.gelu(states.add_(shares.merged.index_select(0, torch.from_numpy(types))))

    def _run(self, table: Tensor, rows: Tensor, sizes: list[int]) -> Tensor:
        states = torch.empty(len(rows), self._width)
        cell, hidden = torch.zeros(2, sizes[0] // 2, self._width), None
        for step_rows, step_states in zip(rows.split(sizes), states.split(sizes), strict=True):
            n = len(step_rows) // 2
            gates = table.index_select(0, step_rows).view(2, n, -1)
            if hidden is not None:
                add_products(gates, hidden[:, :n], self._from_hidden)
            write, forget, content, show = gates.sigmoid_().chunk(4, dim=2)
            cell = cell[:, :n].mul_(forget).addcmul_(write, content.sub_(0.5), value=4)
            hidden = torch.mul(show, cell.sigmoid().sub_(0.5), out=step_states.view(2, n, -1))
        return states
