"""JSON Lines: a document a line, with the columns and nesting of the parts."""

import json
import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import list_bounds
from morphray.pipeline.corpus.columns import as_json
from morphray.pipeline.output.export.strings import TEXT, Strings, as_text, concat, join, rewrite, when
from morphray.pipeline.output.flat import RUN_WORDS, FlatWords

_NEEDS_ESCAPE = r'["\\\x00-\x1F\x7F-\x{9F}\x{2028}\x{2029}]'
_RISKY = re.compile("[\x7f-\x9f\u2028\u2029]")
"""Legal in JSON, but `str.splitlines` and its like would cut there, or a terminal would obey."""


def to_jsonl(documents: pa.RecordBatch) -> Iterator[pa.LargeStringArray]:
    is_long = np.diff(FlatWords.of(documents["sentences"]).word_bounds) > RUN_WORDS
    start = 0
    for row in [*np.flatnonzero(is_long).tolist(), len(documents)]:
        yield concat(to_json(documents[start:row].to_struct_array()), "\n")
        if row < len(documents):
            yield from _long_line(documents.slice(row, 1))
        start = row + 1


def _long_line(document: pa.RecordBatch) -> Iterator[pa.LargeStringArray]:
    for number, (name, column) in enumerate(zip(document.column_names, document.columns, strict=True)):
        yield pa.array([f'{"," if number else "{"}"{_escape(name)}":'], TEXT)
        if name != "sentences":
            yield to_json(column)
            continue
        for run in FlatWords.of(column).runs():
            yield concat(when(np.arange(run.start, run.stop) > 0, ",", "["), to_json(column.flatten()[run]))
        yield pa.array(["]"], TEXT)
    yield pa.array(["}\n"], TEXT)


def to_json(values: pa.Array) -> pa.LargeStringArray:
    kind = values.type
    if pa.types.is_struct(kind):
        pieces: list[Strings] = []
        for name, field in zip(kind.names, values.flatten(), strict=True):
            pieces += [f'{"," if pieces else "{"}"{_escape(name)}":', to_json(field)]
        text = concat(*pieces, "}")
    elif pa.types.is_list(kind):
        text = concat("[", join(to_json(values.flatten()), list_bounds(values), ","), "]")
    elif pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        text = as_text(values)
    elif pa.types.is_floating(kind):
        text = rewrite(as_text(values), r"^-?\d+$|n", _float)
    elif pa.types.is_string(kind) or pa.types.is_temporal(kind):
        text = concat('"', rewrite(as_text(values), _NEEDS_ESCAPE, _escape), '"')
    else:
        text = pa.array([_on_one_line(as_json(value)) for value in values.to_pylist()], TEXT)
    return when(pc.is_valid(values), text, "null") if values.null_count else text


def _float(number: str) -> str:
    """With a fraction, so that readers infer the right type. JSON has no NaN or infinities but as strings."""
    return as_json(float(number))


def _escape(text: str) -> str:
    return _on_one_line(json.dumps(text, ensure_ascii=False)[1:-1])


def _on_one_line(text: str) -> str:
    return _RISKY.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
