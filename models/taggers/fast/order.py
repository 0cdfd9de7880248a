"""The order in which a biLSTM works through sentences of unlike lengths."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from morphray.models.base.arrays import Ints, bounds_of, ranges


class Order(NamedTuple):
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
