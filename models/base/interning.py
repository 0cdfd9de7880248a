"""Numbers for strings, without a Python object for any of them."""

import secrets
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from morphray.models.base.arrays import Bytes, Ints, Utf8, read_only
from morphray.models.base.compiled import compiled_in_place, helper, prefetch

Array = TypeVar("Array", bound=NDArray[Any])

_SEED = secrets.randbits(63)
"""Keeps a text from being written so that its words collide. No result depends on it."""
_MULTIPLIER, _LOW_HALF = 0x2545F4914F6CDD1D, 0xFFFFFFFF


def with_room(array: Array, length: int) -> Array:
    """The array, or a copy with at least this many rows. Growing row by row takes linear time."""
    if length <= len(array):
        return array
    grown: Any = np.empty((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown  # type: ignore[no-any-return]


def fingerprints(strings: Utf8, bounds: Ints | None = None) -> NDArray[np.uint64]:
    """A 64-bit hash of each string, or of each run of them between `bounds`. It differs between processes.

    Tables take it for the strings themselves. Two among a million have the same one with odds of 1 in 10^7.
    """
    bounds = np.arange(len(strings.bounds)) if bounds is None else bounds
    found = np.empty(len(bounds) - 1, np.int64)
    _fingerprint(_padded(strings.data), strings.bounds, bounds, _SEED, found)
    return found.view(np.uint64)


def _padded(data: Bytes) -> Bytes:
    """Enough to read eight bytes of."""
    return read_only(np.pad(data, (0, 8)) if len(data) < 8 else data)


class StringTable:
    """Distinct UTF-8 strings, numbered in the order in which they were first added."""

    def __init__(self, capacity: int = 256) -> None:
        self._size = 0
        self._slots = np.zeros((2 << capacity.bit_length(), 2), np.int64)
        self._bounds = np.zeros(len(self._slots) // 2 + 1, np.int32)
        self._data = np.empty(0, np.uint8)

    def __len__(self) -> int:
        return self._size

    @property
    def bounds(self) -> Ints:  # [strings + 1], into data
        return self._bounds[: self._size + 1]

    @property
    def data(self) -> Bytes:
        return read_only(self._data[: self._bounds[self._size]])

    def add(self, data: Bytes, starts: Ints, ends: Ints) -> NDArray[np.int32]:
        """The number of each `data[start:end]`. Spans may repeat, but must not overlap otherwise."""
        data = _padded(data)
        if (most := int(self._bounds[self._size]) + len(data)) >= 2**31:
            raise OverflowError("a table of strings holds less than 2 GiB")
        self._data, done = with_room(self._data, most), 0
        keys, ids = np.empty(len(starts), np.int64), np.empty(len(starts), np.int32)
        _find_keys(data, starts, ends, _SEED, keys)
        while True:
            done, self._size = _add(
                data, starts, keys, ids, done, self._slots, self._data, self._bounds, self._size, _SEED
            )
            if done == len(ids):
                return ids
            self._slots, full = np.zeros((2 * len(self._slots), 2), np.int64), self._slots
            self._bounds = with_room(self._bounds, len(self._slots) // 2 + 1)
            _move(full, self._slots, _SEED)

    def strings(self, first: int = 0) -> pa.StringArray:
        """All from this number on. They are no copy, and later additions leave them as they are."""
        buffers = pa.py_buffer(self.bounds[first:]), pa.py_buffer(self.data)
        return pa.StringArray.from_buffers(self._size - first, *buffers)


@helper
def _mixed(number: int) -> int:
    number *= _MULTIPLIER
    return (number ^ number >> 32 & _LOW_HALF) * _MULTIPLIER


@helper
def _eight_bytes(data: Bytes, at: Any, end: Any) -> int:
    """As one number, with zeros for any from `end` on. The loop becomes a single load."""
    first, number = min(at, len(data) - 8), 0
    for i in range(8):
        number |= int(np.int64(data[np.uint64(first) + np.uint64(i)]) << 8 * i)
    return int(number >> 8 * min(at - first, 7) & (-1 if end - at >= 8 else (1 << 8 * (end - at)) - 1))


@compiled_in_place
def _fingerprint(data: Bytes, offsets: Ints, bounds: Ints, seed: int, found: Ints) -> None:
    for run in range(len(found)):
        hashed = seed
        for string in range(bounds[run], bounds[run + 1]):
            start, end = np.int64(offsets[string]), np.int64(offsets[string + 1])
            hashed = _mixed(hashed + int(end - start) + 1)
            for at in range(start, end, 8):
                hashed = _mixed(_mixed(hashed ^ _eight_bytes(data, at, end)))
        found[run] = hashed ^ hashed >> 32 & _LOW_HALF


@compiled_in_place
def _find_keys(data: Bytes, starts: Ints, ends: Ints, seed: int, keys: Ints) -> None:
    """A short string's key is its length and its bytes. A longer one's is negative: a hash and its length."""
    for i in range(len(keys)):
        start, end = np.int64(starts[i]), np.int64(ends[i])
        if end - start < 8:
            keys[i] = (end - start) << 56 | _eight_bytes(data, start, end)
        else:
            hashed = _mixed(seed ^ _eight_bytes(data, end - 8, end))
            for at in range(start, end - 8, 8):
                hashed = _mixed(hashed ^ _eight_bytes(data, at, end))
            keys[i] = -1 << 63 | hashed & ~_LOW_HALF | end - start


@compiled_in_place
def _add(
    data: Bytes,
    starts: Ints,
    keys: Ints,
    ids: Ints,
    done: int,
    slots: Ints,
    stored: Bytes,
    bounds: Ints,
    size: int,
    seed: int,
) -> tuple[int, int]:
    """Go on from `done` until the table is full, and return how far that is, and the table's size.

    A slot holds a key, and then where the string is stored above its number plus one. An empty one has zeros.
    """
    for i in range(done, len(ids)):
        key, start = keys[i], np.int64(starts[i])
        length = key >> 56 if key >= 0 else key & _LOW_HALF
        prefetch(slots, _mixed(keys[min(i + 12, len(keys) - 1)] ^ seed) >> 32 & (len(slots) - 1))
        at = _mixed(key ^ seed) >> 32 & (len(slots) - 1)
        while slots[at, 1]:
            if slots[at, 0] == key:
                known, difference = slots[at, 1] >> 32, 0
                for j in range(0, length if key < 0 else 0, 8):
                    ours = _eight_bytes(stored, known + j, known + length)
                    difference |= ours ^ _eight_bytes(data, start + j, start + length)
                if not difference:
                    break
            at = (at + 1) & (len(slots) - 1)
        if not slots[at, 1]:
            if 2 * size == len(slots):
                return i, size
            known = np.int64(bounds[size])
            for j in range(length):
                stored[known + j] = data[start + j]
            size += 1
            bounds[size], slots[at, 0], slots[at, 1] = known + length, key, known << 32 | size
        ids[i] = (slots[at, 1] & _LOW_HALF) - 1
    return len(ids), size


@compiled_in_place
def _move(full: Ints, slots: Ints, seed: int) -> None:
    for i in range(len(full)):
        if full[i, 1]:
            at = _mixed(full[i, 0] ^ seed) >> 32 & (len(slots) - 1)
            while slots[at, 1]:
                at = (at + 1) & (len(slots) - 1)
            slots[at, 0], slots[at, 1] = full[i, 0], full[i, 1]
