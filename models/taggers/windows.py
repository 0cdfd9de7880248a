"""Sentences cut to a length that any encoder takes, and gathered into batches."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints, bounds_of, ranges

LONGEST = 100
CONTEXT = 10
"""A window of a longer sentence has this many words on either side that it does not answer for."""


@dataclass(frozen=True)
class Windows:
    """Every word is in the core of exactly one window. All positions count a batch's words."""

    sentences: Ints  # [windows]
    starts: Ints  # [windows]
    ends: Ints  # [windows]
    core_starts: Ints  # [windows]
    core_ends: Ints  # [windows]

    @classmethod
    def of(cls, bounds: Ints) -> Self:
        lengths = bounds[1:] - bounds[:-1]
        if lengths.max(initial=0) <= LONGEST:
            return cls(np.arange(len(lengths)), bounds[:-1], bounds[1:], bounds[:-1], bounds[1:])
        strides = np.where(lengths <= LONGEST, LONGEST, LONGEST - 2 * CONTEXT)
        counts = -(-lengths // strides)
        sentences = np.repeat(np.arange(len(lengths)), counts)
        first, last, stride = bounds[sentences], bounds[sentences + 1], strides[sentences]
        core_starts = first + ranges(np.zeros_like(counts), counts) * stride
        core_ends = np.minimum(core_starts + stride, last)
        starts, ends = np.maximum(core_starts - CONTEXT, first), np.minimum(core_ends + CONTEXT, last)
        return cls(sentences, starts, ends, core_starts, core_ends)

    @cached_property
    def lengths(self) -> Ints:
        return self.ends - self.starts

    def totals(self, values: Ints) -> Ints:
        """Each window's sum of a value that every word has."""
        sums = bounds_of(values)
        return sums[self.ends] - sums[self.starts]

    def slices(self, n_words: int) -> list[Ints]:
        """All windows, in runs of about `n_words`."""
        n_all = len(self.starts)
        n_slices = min(n_all, -(-int(self.lengths.sum()) // n_words))
        return [np.arange(i * n_all // n_slices, (i + 1) * n_all // n_slices) for i in range(n_slices)]

    def longest_first(self, windows: Ints) -> Ints:
        return windows[np.argsort(-self.lengths[windows], kind="stable")]

    def batches(self, order: Ints, n_words: int) -> Iterator[Ints]:
        """Group the windows in `order` by length, up to about `n_words` a group."""
        lengths = self.lengths[order]
        by_length = np.argsort(lengths, kind="stable")
        distinct, firsts = np.unique(lengths[by_length], return_index=True)
        for length, windows in zip(distinct, np.split(order[by_length], firsts[1:]), strict=False):
            yield from np.array_split(windows, min(len(windows), -(-len(windows) * length // n_words)))

    def positions(self, windows: Ints) -> Ints:
        """The words of some windows, a shorter one padded with its last: [windows, words]."""
        return np.minimum(self._unpadded(windows), self.ends[windows, None] - 1)

    def in_core(self, windows: Ints) -> NDArray[np.bool_]:
        positions = self._unpadded(windows)
        return (positions >= self.core_starts[windows, None]) & (positions < self.core_ends[windows, None])

    def _unpadded(self, windows: Ints) -> Ints:
        return np.add.outer(self.starts[windows], np.arange(self.lengths[windows].max()))
