"""Building text from whole arrays. Results have 64-bit offsets, as one document's lines may pass 2 GB."""

import re
from collections.abc import Callable
from typing import TypeAlias
from xml.sax.saxutils import escape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints, Mask

TEXT = pa.large_string()
NOT_XML = "\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff"
Strings: TypeAlias = pa.Array | Ints | str


def as_text(piece: Strings) -> pa.LargeStringArray | pa.Scalar:
    return pa.scalar(piece, TEXT) if isinstance(piece, str) else pc.cast(piece, TEXT)


def concat(*pieces: Strings, between: str = "") -> pa.LargeStringArray:
    """Row by row. A string stands in every row, numbers are written out, and a null makes its row null."""
    return pc.binary_join_element_wise(*map(as_text, pieces), as_text(between))


def when(condition: Mask | pa.BooleanArray, piece: Strings, otherwise: Strings = "") -> pa.LargeStringArray:
    return pc.if_else(condition, as_text(piece), as_text(otherwise))


def join(strings: pa.Array, bounds: Ints, between: str = "") -> pa.LargeStringArray:
    """One string for each run."""
    runs = pa.LargeListArray.from_arrays(pa.array(bounds, pa.int64()), as_text(strings))
    return pc.binary_join(runs, as_text(between))


def rewrite(strings: pa.Array, suspect: str, change: Callable[[str], str]) -> pa.LargeStringArray:
    """Python sees only the strings in which the RE2 pattern `suspect` is found, and each of them once."""
    encoded = pc.dictionary_encode(strings)
    distinct = as_text(encoded.dictionary)
    found = pc.match_substring_regex(distinct, suspect)
    if not found.true_count:
        return as_text(strings)
    changed = pa.array(map(change, distinct.filter(found).to_pylist()), TEXT)
    return pc.replace_with_mask(distinct, found, changed).take(encoded.indices)


def escape_xml(text: str) -> str:
    """XML has no way to write most control characters."""
    return escape(re.sub(f"[{NOT_XML}]", "\ufffd", text))


def escape_attribute(text: str) -> str:
    return escape_xml(text).replace('"', "&quot;")


def to_bytes(strings: pa.LargeStringArray) -> bytes:
    """End to end."""
    return bytes(join(strings, np.array([0, len(strings)]))[0].as_buffer())
