"""The biLSTM and the layer after it, with each type's share of both computed only once."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from morphray.models.batch import Ints, bounds_of, ranges


class Shares(NamedTuple):
    """What each type adds, whatever its context."""

    gates: Tensor  # [directions, types, 4 * hidden_width]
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
        self._from_type = (both("weight_ih").mT * doubled).contiguous()
        self._from_hidden = (2 * both("weight_hh").mT * doubled).contiguous()
        self._bias = ((both("bias_ih") + both("bias_hh")) * doubled)[:, None]
        by_type, *by_direction = merge.weight.T.split([lstm.input_size, width, width])
        self._merge_type, self._merge_bias = by_type.contiguous(), merge.bias.detach()
        self._merge_hidden = 2 * torch.stack(by_direction)

    def shares(self, vectors: Tensor) -> Shares:
        """`vectors`: [types, type_width]"""
        gates = torch.baddbmm(self._bias, vectors.expand(2, -1, -1), self._from_type)
        return Shares(gates, torch.addmm(self._merge_bias, vectors, self._merge_type))

    def __call__(self, shares: Shares, types: Ints, lengths: Ints) -> Tensor:
        """The states of sentences that lie end to end, the longest first: [words] -> [words, output_width]"""
        counts = np.cumsum(np.bincount(lengths)[:0:-1])[::-1]  # [steps]: the sentences that are still going
        steps, sentences = np.repeat(np.arange(len(counts)), counts), ranges(np.zeros_like(counts), counts)
        bounds, firsts = bounds_of(lengths), 2 * bounds_of(counts)[steps]
        # Where each word lies in the order of work, in which a step has its forward words, then its backward.
        forwards, backwards = np.empty((2, len(types)), np.int64)
        forwards[bounds[sentences] + steps] = firsts + sentences
        backwards[bounds[sentences + 1] - 1 - steps] = firsts + counts[steps] + sentences
        rows = np.empty(2 * len(types), np.int64)
        rows[forwards], rows[backwards] = types, types + len(shares.merged)

        hidden = self._run(shares.gates.flatten(0, 1), torch.from_numpy(rows), (2 * counts).tolist())
        states = shares.merged.index_select(0, torch.from_numpy(types))
        for places, weights in zip((forwards, backwards), self._merge_hidden, strict=True):
            states.addmm_(hidden.index_select(0, torch.from_numpy(places)), weights)
        return nn.functional.gelu(states)

    def _run(self, table: Tensor, rows: Tensor, sizes: list[int]) -> Tensor:
        states = torch.empty(len(rows), self._width)
        cell, hidden = torch.zeros(2, sizes[0] // 2, self._width), None
        for step_rows, step_states in zip(rows.split(sizes), states.split(sizes), strict=True):
            n = len(step_rows) // 2
            gates = table.index_select(0, step_rows).view(2, n, -1)
            if hidden is not None:
                gates.baddbmm_(hidden[:, :n], self._from_hidden)
            write, forget, content, show = gates.sigmoid_().chunk(4, dim=2)
            cell = cell[:, :n].mul_(forget).addcmul_(write, content.sub_(0.5), value=4)
            hidden = torch.mul(show, cell.sigmoid().sub_(0.5), out=step_states.view(2, n, -1))
        return states
