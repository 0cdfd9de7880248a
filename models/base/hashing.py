"""Strings as 64-bit numbers, so that a whole batch is looked up with array operations."""

from dataclasses import dataclass
from functools import cached_property
from math import isqrt
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints, bounds_of, ranges, utf8

Hashes = NDArray[np.uint64]

_BASE = 0x9E3779B97F4A7C15
_MIXER = np.uint64(0xBF58476D1CE4E5B9)


class HashedStrings:
    """The UTF-8 bytes of some strings, end to end. Any span of them is hashed in constant time."""

    def __init__(self, strings: pa.StringArray) -> None:
        self.strings = strings
        self.bytes, offsets = utf8(strings)
        bounds = offsets.astype(np.int64)
        self.starts, self.ends, self.lengths = bounds[:-1], bounds[1:], np.diff(bounds)

    @cached_property
    def hashes(self) -> Hashes:
        return self.spans(self.starts, self.ends)

    def spans(self, starts: Ints, ends: Ints) -> Hashes:
        sums, shifts = self._sums
        return (sums.take(ends) - sums.take(starts)) * shifts.take(starts)

    def beginnings(self, length: int) -> Hashes:
        return self.spans(self.starts, np.minimum(self.starts + length, self.ends))

    def endings(self, length: int) -> Hashes:
        """The hash of each string's last bytes."""
        return self.spans(np.maximum(self.ends - length, self.starts), self.ends)

    def slices(self, starts: Ints, ends: Ints) -> pa.StringArray:
        offsets, data = (
            bounds_of(ends - starts).astype(np.int32),
            self.bytes.take(ranges(starts, ends - starts)),
        )
        return pa.StringArray.from_buffers(len(starts), pa.py_buffer(offsets), pa.py_buffer(data))

    def splits(self, at: Ints) -> NDArray[np.bool_]:
        """Whether these places lie between characters."""
        between: NDArray[np.bool_] = np.append(self.bytes, np.uint8(0))[at] & 0xC0 != 0x80
        return between

    @cached_property
    def _sums(self) -> tuple[Hashes, Hashes]:
        sums = np.zeros(len(self.bytes) + 1, np.uint64)
        np.cumsum(_powers(_BASE, len(self.bytes)) * self.bytes, out=sums[1:])
        return sums, _powers(pow(_BASE, -1, 2**64), len(sums))


def _powers(base: int, count: int) -> Hashes:
    """As an outer product, which is faster than one long running product."""
    side = isqrt(count) + 1
    factors = np.repeat(np.array([[pow(base, side, 2**64)], [base]], np.uint64), side, axis=1)
    factors[:, 0] = 1
    return np.outer(*np.cumprod(factors, axis=1)).ravel()[:count]


def hashes(strings: pa.StringArray | list[str]) -> Hashes:
    return HashedStrings(pa.array(strings, pa.string())).hashes


def joined(left: Hashes, lengths: Ints, right: Hashes) -> Hashes:
    """The hashes of concatenated strings, given the lengths of the left ones."""
    return left + _powers(_BASE, int(lengths.max(initial=0)) + 1)[lengths] * right


def paired(left: Hashes, right: Ints) -> Hashes:
    both: Hashes = left * _MIXER + right.astype(np.uint64)
    return both


def distinct(groups: Ints, keys: Hashes) -> tuple[Ints, Ints]:
    """A row for each distinct key of each group, in the order of the groups, and each row's place in them."""
    pairs = groups.astype(np.uint64) << np.uint64(36) | keys * _MIXER >> np.uint64(28)
    order = np.argsort(pairs)
    first = np.diff(pairs[order], prepend=~np.uint64(0)) != 0
    places = np.empty_like(order)
    places[order] = np.cumsum(first) - 1
    return order[first], places


class HashIndex:
    """A hash table of row numbers, several times faster to ask than a sorted array."""

    def __init__(self, keys: Hashes) -> None:
        bits = len(keys).bit_length() + 2
        self._keys, self._shift = keys, np.uint64(64 - bits)
        buckets = self._buckets(keys)
        self._rows = np.argsort(buckets, stable=True)
        self._bounds = bounds_of(np.bincount(buckets, minlength=2**bits)).astype(np.int32)
        self._filled = np.diff(self._bounds) > 0

    def join(self, keys: Hashes) -> tuple[Ints, Ints]:
        """Every pair of a place in `keys` and a row that has that key."""
        buckets = self._buckets(keys)
        asked = np.flatnonzero(self._filled.take(buckets))
        buckets = buckets.take(asked)
        starts = self._bounds.take(buckets)
        counts = self._bounds.take(buckets + 1) - starts
        asked, rows = np.repeat(asked, counts), self._rows[ranges(starts, counts)]
        same = np.flatnonzero(self._keys[rows] == keys[asked])
        return asked[same], rows[same]

    def _buckets(self, keys: Hashes) -> Ints:
        return (keys * _MIXER >> self._shift).view(np.int64)


@dataclass(frozen=True)
class HashCounts:
    """How often each hash was seen."""

    keys: Hashes
    values: NDArray[np.float32]

    @classmethod
    def of(cls, keys: Hashes, weights: NDArray[np.integer] | NDArray[np.float32] | None = None) -> Self:
        unique, inverse = np.unique(keys, return_inverse=True)
        return cls(unique, np.bincount(inverse, weights, len(unique)).astype(np.float32))

    def __getitem__(self, keys: Hashes) -> NDArray[np.float32]:
        asked, rows = self._index.join(keys)
        counts = np.zeros(len(keys), np.float32)
        counts[asked] = self.values[rows]
        return counts

    @cached_property
    def _index(self) -> HashIndex:
        return HashIndex(self.keys)
