"""Lists of lists, stored flat. The code uses this idiom to avoid a Python object for each word.

Three sentences of two, one and three words are one array of six items, and the bounds between the groups:

    items   a b | c | d e f
    bounds  [0, 2, 3, 6]          bounds_of([2, 1, 3]); group i is items[bounds[i]:bounds[i + 1]]
    owners  [0, 0, 1, 2, 2, 2]    owners(bounds): the group of each item

A loop over groups then becomes one array operation:

    values[owners(bounds)]                  gives each item its group's value
    np.bincount(owners(bounds), weights)    sums the items of each group
    items[ranges([3, 0], [3, 2])]           takes the last group and the first: d e f a b

Bounds are what Arrow calls a list array's offsets. A comment gives each array's length and what its numbers
point into: `words: Ints  # [words], into forms` means that `forms[words[i]]` is the form of word i.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Records: TypeAlias = Any
"""A structured array. Compiled code writes `records[i].name`, and NumPy code `records["name"][i]`."""


class Utf8(NamedTuple):
    """Strings, as compiled functions take them."""

    data: Bytes  # read-only
    bounds: Ints  # [strings + 1], into data; 32 bits


def bounds_of(lengths: Ints | Sequence[int]) -> Ints:
    """Where consecutive groups of these lengths start, followed by where the last ends."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=bounds[1:])
    return bounds


def owners(bounds: Ints) -> Ints:
    """For each item, the group that it lies in."""
    return np.arange(len(bounds) - 1).repeat(bounds[1:] - bounds[:-1])


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Every `range(start, start + length)`, end to end."""
    bounds = bounds_of(lengths)
    items: Ints = (starts - bounds[:-1]).repeat(lengths) + np.arange(bounds[-1])
    return items


def chunks(values: Ints, size: int) -> list[Ints]:
    return [values[start : start + size] for start in range(0, len(values), size)]


def run_starts(values: NDArray[np.generic]) -> Mask:
    """Which values differ from the one before."""
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def renumbered(numbers: Ints, size: int) -> tuple[Ints, Ints]:
    """Like `np.unique` with its inverse, and faster, for numbers below `size`."""
    is_used = np.zeros(size, bool)
    is_used[numbers] = True
    return is_used.nonzero()[0], (is_used.cumsum() - 1)[numbers]


def is_among(values: Ints, wanted: Sequence[int] | Ints) -> Mask:
    """Like `np.isin`, which takes ten times as long for a few values."""
    if not len(wanted):
        return np.zeros(len(values), bool)
    ordered = np.sort(wanted)
    found: Mask = ordered.take(ordered.searchsorted(values), mode="clip") == values
    return found


def mask(flags: pa.BooleanArray) -> Mask:
    return np.asarray(flags.to_numpy(zero_copy_only=False), bool)


def read_only(data: Bytes) -> Bytes:
    """Numba would compile a function once for writable arrays, and once more for the others."""
    view = data.view()
    view.setflags(write=False)
    return view


def utf8(strings: pa.StringArray) -> Utf8:
    _, offset_buffer, data_buffer = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(strings) + 1, 4 * strings.offset)
    data = np.frombuffer(data_buffer, np.uint8)[offsets[0] : offsets[-1]]
    data.setflags(write=False)
    return Utf8(data, offsets - offsets[0])


def list_bounds(lists: pa.ListArray) -> Ints:
    """Into `lists.flatten()`. A null counts as empty."""
    if lists.null_count:
        return bounds_of(np.asarray(lists.value_lengths().fill_null(0)))
    offsets: Ints = lists.offsets.to_numpy().astype(np.int64) if len(lists) else np.zeros(1, np.int64)
    offsets -= offsets[0]
    return offsets


def places(bounds: Ints) -> Ints:
    """For each item, its place in its group, from 0."""
    return np.arange(bounds[-1]) - np.repeat(bounds[:-1], np.diff(bounds))
