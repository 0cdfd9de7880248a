import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from morphray.models.base.hashing import (
    HashCounts,
    HashedStrings,
    HashIndex,
    distinct,
    hash_before,
    hashes,
    numbered,
)

STRINGS = st.lists(st.text("abä😀", max_size=3), max_size=20)


@given(STRINGS, STRINGS)
def test_an_index_finds_every_equal_pair(rows, asked):
    places, records = HashIndex.of(hashes(rows)).join(hashes(asked))
    found = zip(places, records["row"], strict=True)
    assert list(found) == [(i, j) for i, a in enumerate(asked) for j, row in enumerate(rows) if a == row]
    assert HashCounts.of(hashes(rows))[hashes(asked)].tolist() == [rows.count(string) for string in asked]


@given(STRINGS, st.text("abä", max_size=3))
def test_a_hash_does_not_depend_on_where_the_string_lies(strings, ending):
    text = HashedStrings(pa.array(["before", *(string + ending for string in strings)])[1:])
    size = len(ending.encode())
    assert text.slices(text.starts, text.ends - size).to_pylist() == strings
    assert np.array_equal(text.hashes, hashes([string + ending for string in strings]))
    assert (text.endings(size) == hashes([ending])).all()
    with np.errstate(over="ignore"):
        whole = [hash_before(np.frombuffer(s.encode(), np.uint8), hashes([ending])[0]) for s in strings]
    assert whole == text.hashes.tolist()


@given(st.lists(st.integers(0, 5) | st.integers(0, 2**62)))
def test_values_are_numbered_by_their_first_use(values):
    found, places = numbered(np.array(values, np.int64))
    assert found.tolist() == list(dict.fromkeys(values))
    assert found[places].tolist() == values


@given(st.lists(st.tuples(st.integers(0, 3), st.text("abä", max_size=2))))
def test_distinct_keeps_each_pair_once_in_the_order_of_groups(pairs):
    groups = np.array([group for group, _ in pairs], int)
    first, places = distinct(groups, hashes([string for _, string in pairs]))
    assert [pairs[row] for row in first[places]] == pairs
    assert groups[first].tolist() == sorted(group for group, _ in set(pairs))
