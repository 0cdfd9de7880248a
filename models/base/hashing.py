"""Strings as 64-bit numbers, and tables of such numbers that arrays and compiled functions can look up."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from morphray.models.base.arrays import Bytes, Ints, Records, bounds_of, run_starts, utf8
from morphray.models.base.compiled import compiled, compiled_in_place, helper, view_helper
from morphray.models.base.strings import gather, to_arrow

Hashes = NDArray[np.uint64]

_BASE = np.uint64(0x9E3779B97F4A7C15)
_MIXER = np.uint64(0xBF58476D1CE4E5B9)
_HALF = np.uint64(32)


@helper
def hash_before(text: Bytes, following: Any) -> Any:
    """The hash of the text followed by a string whose hash is given."""
    value = np.uint64(following)
    for i in range(len(text) - 1, -1, -1):
        value = value * _BASE + text[np.uint64(i)]
    return value


@helper
def hash_of(text: Bytes) -> Any:
    """The sum of each byte times a base to the power of its place. Stored models rely on it."""
    return hash_before(text, np.uint64(0))


@helper
def paired(left: Any, right: Any) -> Any:
    """A hash of a hash and a number, or of two arrays of them."""
    return left * _MIXER + np.uint64(right)


@helper
def mixed(left: Any, right: Any) -> Any:
    """The same, such that each of its top bits depends on all of theirs."""
    both = paired(left, right)
    return (both ^ both >> np.uint64(29)) * _MIXER


def hash_spans(data: Bytes, starts: Ints, ends: Ints) -> Hashes:
    found = np.empty(len(starts), np.uint64)
    _hash_spans(data, starts.astype(np.int64), ends.astype(np.int64), found)
    return found


@compiled_in_place
def _hash_spans(data: Bytes, starts: Ints, ends: Ints, found: Hashes) -> None:
    for span in range(len(starts)):
        found[span] = hash_of(data[starts[span] : ends[span]])


def hashes(strings: pa.StringArray | list[str]) -> Hashes:
    data, bounds = utf8(pa.array(strings, pa.string()) if isinstance(strings, list) else strings)
    return hash_spans(data, bounds[:-1], bounds[1:])


class HashedStrings:
    """Some strings, with the hashes of their parts. All places and lengths are in bytes."""

    def __init__(self, strings: pa.StringArray) -> None:
        self.strings, self.utf8 = strings, utf8(strings)
        self.starts, self.ends = self.utf8.bounds[:-1], self.utf8.bounds[1:]

    @cached_property
    def lengths(self) -> Ints:
        return self.ends - self.starts

    @cached_property
    def hashes(self) -> Hashes:
        return hash_spans(self.utf8.data, self.starts, self.ends)

    def beginnings(self, length: int) -> Hashes:
        return hash_spans(self.utf8.data, self.starts, np.minimum(self.starts + length, self.ends))

    def endings(self, length: int) -> Hashes:
        return hash_spans(self.utf8.data, np.maximum(self.ends - length, self.starts), self.ends)

    def slices(self, starts: Ints, ends: Ints) -> pa.StringArray:
        return to_arrow(gather(self.utf8.data, starts, ends))


def distinct(groups: Ints, keys: Hashes) -> tuple[Ints, Ints]:
    """A row for each distinct key of each group, in the order of the groups, and each row's place in them."""
    pairs = groups.astype(np.uint64) << np.uint64(36) | keys * _MIXER >> np.uint64(28)
    order = pairs.argsort()
    first, places = run_starts(pairs[order]), np.empty_like(order)
    places[order] = first.cumsum() - 1
    return order[first], places


def numbered(values: Ints) -> tuple[Ints, Ints]:
    """The distinct values in the order of their first use, and each value's place among them."""
    found, places = np.empty((2, len(values)), np.int64)
    slots = np.zeros(2 * len(values) + 1, np.int32)
    return found[: _number(values.astype(np.int64), slots, found, places)], places


@compiled_in_place
def _number(values: Ints, slots: Ints, found: Ints, places: Ints) -> int:
    """A slot holds a place plus one."""
    n = 0
    for i, value in enumerate(values):
        at = _bucket(np.uint64(value), len(slots))
        while slots[at] and found[slots[at] - 1] != value:
            at = (at + 1) % len(slots)
        if not slots[at]:
            found[n], slots[at], n = value, n + 1, n + 1
        places[i] = slots[at] - 1
    return n


class HashIndex(NamedTuple):
    """A hash table of records. Several may have one key, and those keep their order."""

    bounds: NDArray[np.int32]  # [buckets + 1], into records
    records: Records  # with the fields `key` and `row`, and those of `columns`

    @classmethod
    def of(cls, keys: Hashes, **columns: NDArray[Any]) -> Self:
        order, n_buckets = np.argsort(keys * _MIXER, stable=True), 2 * len(keys) + 1
        columns = {"key": keys, "row": np.arange(len(keys), dtype=np.int32), **columns}
        records = np.empty(len(keys), np.dtype([(name, c.dtype) for name, c in columns.items()], align=True))
        for name, column in columns.items():
            records[name] = column[order]
        sizes = np.bincount(_bucket(keys, n_buckets), minlength=n_buckets)
        return cls(bounds_of(sizes).astype(np.int32), records)

    def join(self, keys: Hashes) -> tuple[Ints, Records]:
        """Every pair of a place in `keys` and a record that has that key."""
        places, found = _join(self, keys.copy())
        return places, self.records.take(found)


@helper
def _bucket(key: Any, n_buckets: int) -> Any:
    return np.int64((key * _MIXER >> _HALF) * np.uint64(n_buckets) >> _HALF)


@helper
def _span(index: HashIndex, key: Any) -> tuple[int, int]:
    bucket = _bucket(key, len(index.bounds) - 1)
    first, end = np.int64(index.bounds[bucket]), np.int64(index.bounds[bucket + 1])
    while first < end and index.records[first].key != key:
        first += 1
    while first < end and index.records[end - 1].key != key:
        end -= 1
    return int(first), int(end)


@view_helper
def find(index: HashIndex, key: Any) -> Records:
    """The records that have this key."""
    first, end = _span(index, key)
    return index.records[first:end]


@compiled
def _join(index: HashIndex, keys: Hashes) -> tuple[Ints, Ints]:
    spans, n_pairs = np.empty((len(keys), 2), np.int64), 0
    for place in range(len(keys)):
        spans[place, 0], spans[place, 1] = _span(index, keys[place])
        n_pairs += spans[place, 1] - spans[place, 0]
    places, found, n_pairs = np.empty(n_pairs, np.int64), np.empty(n_pairs, np.int64), 0
    for place in range(len(keys)):
        for at in range(spans[place, 0], spans[place, 1]):
            places[n_pairs], found[n_pairs], n_pairs = place, at, n_pairs + 1
    return places, found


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
        counts = np.empty(len(keys), np.float32)
        _count(self.index, keys.copy(), counts)
        return counts

    @cached_property
    def index(self) -> HashIndex:
        return HashIndex.of(self.keys, count=self.values)


@helper
def count_of(counts: HashIndex, key: Any) -> Any:
    """By the `index` of some `HashCounts`."""
    found = find(counts, key)
    return found[0].count if len(found) else np.float32(0)


@compiled_in_place
def _count(index: HashIndex, keys: Hashes, counts: NDArray[np.float32]) -> None:
    for i in range(len(keys)):
        counts[i] = count_of(index, keys[i])
