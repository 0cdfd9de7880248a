"""Results for each type, kept from one batch to the next. Few of a long text's forms are new."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from morphray.models.base.arrays import Bytes, Ints, Records, Utf8, read_only
from morphray.models.base.compiled import compiled_atomically, helper, prefetch
from morphray.models.base.hashing import Hashes
from morphray.models.base.strings import put, string_at, take

T = TypeVar("T", bound=np.generic)

TABLE_TYPES = 1 << 19
"""A table holds about so many values at most."""
_ENTRY = np.dtype([("key", np.uint64), ("place", np.int64)])
"""A place is a value's position, with its length in the low bits. Positions only ever grow."""
_LENGTH_BITS, _LONGEST = 16, 0xFFFF
_WAYS, _FIRST_BUCKETS = 4, 1 << 12
_FRESH, _OLD, _MISSING = range(3)
_n_models = 1


def divide_tables(n_models: int) -> None:
    """Let the tables of so many models in this process take no more room than those of one."""
    global _n_models
    _n_models = n_models


class _Log(NamedTuple):
    """The values, in a ring where new ones overwrite the oldest."""

    ring: Bytes
    counts: Ints  # the next position, and how many values have been written
    entries: Records  # [buckets, _WAYS]: a key's low bits choose its bucket


class TypeTable:
    """A bounded cache of a function that is computed for many types at once.

    A value that is used when it is old is written again, so what is forgotten has not been used lately.
    Threads need no lock, since each step on the log holds the interpreter's.
    """

    def __init__(self, value_bytes: int) -> None:
        """`value_bytes` is the usual size of a value."""
        self._value_bytes, self._log = value_bytes, _new_log(0)

    def strings(self, keys: Hashes, compute: Callable[[Ints], Utf8]) -> Utf8:
        """`compute` is given the places of the keys that the table lacks.

        A key must be a fingerprint (see interning.py) of all that decides its value.
        """
        log = self._log = self._with_room(len(keys))
        data, bounds, states = _read(log, keys)
        values = Utf8(read_only(data), bounds)
        if len(missing := (states == _MISSING).nonzero()[0]):
            new, rows = compute(missing), np.arange(len(keys))
            rows[missing] = len(keys) + rows[: len(missing)]
            both = np.concatenate([data, new.data]), np.concatenate([bounds[:-1], new.bounds + len(data)])
            values = take(Utf8(read_only(both[0]), both[1]), rows)
        _write(log, keys, values, states)
        return values

    def numbers(self, keys: Hashes, kind: type[T], compute: Callable[[Ints], NDArray[T]]) -> NDArray[T]:
        """The same for values that are numbers, or rows of them, of `value_bytes` each. They come flat."""

        def as_bytes(rows: Ints) -> Utf8:
            bounds = np.arange(len(rows) + 1, dtype=np.int32) * self._value_bytes
            return Utf8(compute(rows).view(np.uint8).ravel(), bounds)

        return self.strings(keys, as_bytes).data.view(kind)

    def _with_room(self, n_keys: int) -> _Log:
        """The entries start few, so that a short text touches little memory."""
        capacity, log = TABLE_TYPES // _n_models, self._log
        if len(log.ring) != (ring_bytes := capacity * self._value_bytes):
            log = _new_log(ring_bytes)
        while log.entries.size < 2 * min(int(log.counts[1]) + n_keys, capacity):
            log, smaller = log._replace(entries=np.zeros((2 * len(log.entries), _WAYS), _ENTRY)), log
            _move(smaller, log)
        return log


def _new_log(ring_bytes: int) -> _Log:
    """Positions start beyond the ring's length, so that place 0 counts as overwritten."""
    entries = np.zeros((_FIRST_BUCKETS, _WAYS), _ENTRY)
    return _Log(np.empty(ring_bytes, np.uint8), np.array([ring_bytes + 1, 0]), entries)


@helper
def _bucket(log: _Log, key: Any) -> Any:
    return np.int64(key) & len(log.entries) - 1


@helper
def _entry(log: _Log, key: Any) -> Records:
    """The key's, or else the oldest of its bucket."""
    bucket, oldest = log.entries[_bucket(log, key)], 0
    for way in range(_WAYS):
        if bucket[way].key == key:
            return bucket[way]
        oldest = way if bucket[way].place < bucket[oldest].place else oldest
    return bucket[oldest]


@compiled_atomically
def _move(smaller: _Log, log: _Log) -> None:
    for bucket in range(len(smaller.entries)):
        for way in range(_WAYS):
            entry = smaller.entries[bucket, way]
            log.entries[_bucket(log, entry.key) & len(smaller.entries) | bucket, way] = entry


@compiled_atomically
def _read(log: _Log, keys: Hashes) -> tuple[Bytes, Ints, Ints]:
    """The values end to end, their bounds, and the state of each. A missing one is empty."""
    n, size = len(keys), 0
    starts, bounds, states = np.empty(n, np.int64), np.empty(n + 1, np.int32), np.empty(n, np.int8)
    for i in range(n):
        prefetch(log.entries, _bucket(log, keys[min(i + 12, n - 1)]))
        entry = _entry(log, keys[i])
        position, bounds[i] = entry.place >> _LENGTH_BITS, size
        starts[i], age = position % len(log.ring), log.counts[0] - position
        if entry.key != keys[i] or age > len(log.ring):
            states[i] = _MISSING
        else:
            states[i] = _OLD if 4 * age > 3 * len(log.ring) else _FRESH
            size += entry.place & _LONGEST
    data, bounds[n] = np.empty(size, np.uint8), size
    for i in range(n):
        prefetch(log.ring, starts[min(i + 8, n - 1)])
        put(data, bounds[i], log.ring[starts[i] : starts[i] + bounds[i + 1] - bounds[i]])
    return data, bounds, states


@compiled_atomically
def _write(log: _Log, keys: Hashes, values: Utf8, states: Ints) -> None:
    """Those that are not fresh."""
    for i in range(len(keys)):
        prefetch(log.entries, _bucket(log, keys[min(i + 12, len(keys) - 1)]))
        value, position = string_at(values, i), log.counts[0]
        if states[i] == _FRESH or len(value) > min(_LONGEST, len(log.ring)):
            continue
        room = len(log.ring) - position % len(log.ring)
        position += room if len(value) > room else 0
        put(log.ring, position % len(log.ring), value)
        entry = _entry(log, keys[i])
        entry.key, entry.place = keys[i], position << _LENGTH_BITS | len(value)
        log.counts[0], log.counts[1] = position + len(value), log.counts[1] + 1
