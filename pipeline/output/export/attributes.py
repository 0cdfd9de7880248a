"""Documents' metadata as plain names and strings, for formats that have no types or nesting."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from morphray.pipeline.corpus.formats.conllu import CONLLU_COLUMNS
from morphray.pipeline.corpus.formats.vertical import MARKUP, TOKEN_COLUMNS
from morphray.pipeline.output.export.jsonl import to_json
from morphray.pipeline.output.export.strings import TEXT, as_text, rewrite
from morphray.pipeline.output.export.structure import has_markup

ODD_SPACE = r"^ | $|  |[\t-\r\x1C-\x1F\x{85}\x{A0}\x{1680}\x{2000}-\x{200A}\x{2028}-\x{202F}\x{205F}\x{3000}]"
"""For RE2. It finds at least the strings that `single_spaced` changes."""


def single_spaced(text: str) -> str:
    return " ".join(text.split())


def has_conllu(documents: pa.RecordBatch) -> bool:
    types = dict(zip(documents.schema.names, documents.schema.types, strict=True))
    return all(types.get(name) == type_ for name, type_ in CONLLU_COLUMNS.items())


def attributes(documents: pa.RecordBatch) -> dict[str, pa.LargeStringArray]:
    """Starting with `id`. Values are on one line, and null where there is nothing to say."""
    table = pa.table(documents).drop_columns(["text", "sentences"])
    if has_conllu(documents):
        table = table.drop_columns(list(CONLLU_COLUMNS))
    if has_markup(documents):
        table = table.drop_columns([name for name in (MARKUP, TOKEN_COLUMNS) if name in table.column_names])
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    found: dict[str, pa.LargeStringArray] = {}
    for column, values in zip(table.column_names, table.columns, strict=True):
        name, n = _name(column), 1
        while name in found:
            name = f"{_name(column)}_{(n := n + 1)}"
        found[name] = rewrite(_strings(values.combine_chunks()), ODD_SPACE, single_spaced)
    return found


def _name(column: str) -> str:
    """CWB allows nothing else, and no digit or hyphen first."""
    letters = (c for c in unicodedata.normalize("NFKD", column) if not unicodedata.combining(c))
    return re.sub(r"^(?![a-z_])", "_", re.sub(r"[^a-z0-9_-]", "_", "".join(letters).lower()))


def _strings(values: pa.Array) -> pa.LargeStringArray:
    if pa.types.is_string(values.type):
        return as_text(values)
    text = to_json(values)
    is_empty = pc.is_in(text, pa.array(["null", "[]"], TEXT))
    return pc.if_else(is_empty, pa.scalar(None, TEXT), pc.utf8_trim(text, '"'))
