from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from morphray.models.base.interning import fingerprints
from morphray.models.base.strings import from_list, split_fields, take, to_arrow

RECORDS = st.lists(st.lists(st.text("aä😀\0", max_size=9), max_size=4), max_size=8)


@given(RECORDS)
def test_records_split_into_their_fields(records):
    fields, bounds = split_fields(from_list(["".join(f"{field}\t" for field in own) for own in records]))
    found = [to_arrow(take(fields, np.arange(*span))).to_pylist() for span in pairwise(bounds)]
    assert found == records


@given(RECORDS)
def test_only_equal_runs_of_strings_have_equal_fingerprints(records):
    records = [*records, *records[:2], ["a", ""], ["", "a"], ["a"], ["a\0"]]
    bounds = np.cumsum([0, *map(len, records)])
    keys = fingerprints(from_list([field for own in records for field in own]), bounds).tolist()
    assert len({*keys}) == len({*map(tuple, records)}) == len({*zip(keys, map(tuple, records), strict=True)})
