"""Strings as 64-bit numbers, so that a whole batch is looked up with array operations."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from morphray.models.batch import Ints

Hashes = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15
_MIXER = np.uint64(0xBF58476D1CE4E5B9)


class Text:
    """The UTF-8 bytes of some strings, end to end. Any span of them is hashed in constant time."""

    def __init__(self, strings: pa.StringArray) -> None:
        _, offsets, data = strings.buffers()
        bounds = np.frombuffer(offsets, np.int32)[strings.offset : strings.offset + len(strings) + 1]
        self.bytes = np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]]
        bounds = bounds.astype(np.int64) - bounds[0]
        self.starts, self.ends = bounds[:-1], bounds[1:]
        self._sums = np.zeros(len(self.bytes) + 1, np.uint64)
        np.cumsum(_powers(_BASE, len(self.bytes)) * self.bytes, out=self._sums[1:])
        self._shifts = _powers(pow(_BASE, -1, 2**64), len(self._sums))

    def spans(self, starts: Ints, ends: Ints) -> Hashes:
        return (self._sums[ends] - self._sums[starts]) * self._shifts[starts]

    def whole(self) -> Hashes:
        return self.spans(self.starts, self.ends)


def _powers(base: int, count: int) -> Hashes:
    return np.cumprod(np.full(count, base, np.uint64))


def hashes(strings: pa.StringArray | list[str]) -> Hashes:
    return Text(pa.array(strings, pa.string())).whole()


def mix(first: Hashes | Ints, *others: Hashes | Ints | NDArray[np.bool_] | int) -> Hashes:
    """One hash of several columns."""
    mixed = first.astype(np.uint64)
    for column in others:
        mixed *= _MIXER
        mixed ^= mixed >> np.uint64(29)
        mixed += np.asarray(column).astype(np.uint64, copy=False)
    return mixed


@dataclass(frozen=True)
class Counts:
    """How often each hash was seen."""

    keys: Hashes  # sorted
    values: NDArray[np.float32]

    @classmethod
    def of(cls, keys: Hashes, weights: NDArray[np.number] | None = None) -> Self:
        distinct, inverse = np.unique(keys, return_inverse=True)
        return cls(distinct, np.bincount(inverse, weights, len(distinct)).astype(np.float32))

    def __getitem__(self, keys: Hashes) -> NDArray[np.float32]:
        if not len(self.keys):
            return np.zeros(len(keys), np.float32)
        at = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.values[at], 0)
