"""Lists of lists, stored flat. All the code uses this idiom to avoid a Python object for each word.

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

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]


def bounds_of(lengths: Ints | Sequence[int]) -> Ints:
    """Where consecutive groups of these lengths start, followed by where the last ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def owners(bounds: Ints) -> Ints:
    """For each item, the group that it lies in."""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Every `range(start, start + length)`, end to end."""
    bounds = bounds_of(lengths)
    return np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])


def mask(flags: pa.BooleanArray) -> Mask:
    return np.asarray(flags.to_numpy(zero_copy_only=False), bool)


def utf8(strings: pa.StringArray) -> tuple[NDArray[np.uint8], Ints]:
    """The bytes of the strings end to end, and their bounds."""
    _, offset_buffer, data_buffer = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32)[strings.offset : strings.offset + len(strings) + 1]
    return np.frombuffer(data_buffer, np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def list_bounds(lists: pa.ListArray) -> Ints:
    """Into `lists.flatten()`. A null counts as empty."""
    return bounds_of(np.asarray(lists.value_lengths().fill_null(0)))


def places(bounds: Ints) -> Ints:
    """For each item, its place in its group, from 0."""
    return np.arange(bounds[-1]) - np.repeat(bounds[:-1], np.diff(bounds))
