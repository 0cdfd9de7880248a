import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from morphray.models.base.hashing import (
    HashCounts,
    HashedStrings,
    HashIndex,
    distinct,
    hashes,
    joined,
)

STRINGS = st.lists(st.text("abä😀", max_size=3), max_size=20)


@given(STRINGS, STRINGS)
def test_an_index_finds_every_equal_pair(rows, asked):
    found = zip(*HashIndex(hashes(rows)).join(hashes(asked)), strict=True)
    assert list(found) == [(i, j) for i, a in enumerate(asked) for j, row in enumerate(rows) if a == row]
    assert HashCounts.of(hashes(rows))[hashes(asked)].tolist() == [rows.count(string) for string in asked]


@given(STRINGS, st.text("abä", max_size=3))
def test_a_hash_does_not_depend_on_where_the_string_lies(strings, ending):
    text = HashedStrings(pa.array(["before", *(string + ending for string in strings)])[1:])
    size = len(ending.encode())
    assert text.slices(text.starts, text.ends - size).to_pylist() == strings
    assert np.array_equal(text.spans(text.starts, text.ends - size), hashes(strings))
    assert np.array_equal(joined(hashes(strings), text.lengths - size, text.endings(size)), text.hashes)


@given(st.lists(st.tuples(st.integers(0, 3), st.text("abä", max_size=2))))
def test_distinct_keeps_each_pair_once_in_the_order_of_groups(pairs):
    groups = np.array([group for group, _ in pairs], int)
    first, places = distinct(groups, hashes([string for _, string in pairs]))
    assert [pairs[row] for row in first[places]] == pairs
    assert groups[first].tolist() == sorted(group for group, _ in set(pairs))
