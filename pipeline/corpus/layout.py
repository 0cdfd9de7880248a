"""The one schema of all documents, fixed before any is annotated."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pyarrow as pa

from morphray.models.base.errors import MorphrayError
from morphray.models.base.settings import Settings
from morphray.pipeline.corpus.columns import free_name, infer_fields, merge, plain, settle
from morphray.pipeline.corpus.conllu import CONLLU_COLUMNS
from morphray.pipeline.corpus.documents import Document
from morphray.pipeline.corpus.formats import parse_json, parse_record
from morphray.pipeline.corpus.options import MIB, Format, ReadOptions
from morphray.pipeline.corpus.records import Record, read_records
from morphray.pipeline.corpus.rejects import BadDocumentError
from morphray.pipeline.corpus.sources import Source, StoredFile
from morphray.pipeline.corpus.tables import find_column, open_table, plain_schema

RESERVED = ("id", "text", "sentences", "extra")
SAMPLED_FILES = 32
SAMPLED_RECORDS = 1000
SAMPLED_BYTES = MIB
_FOOTER_READERS = 16
_FIXED_COLUMNS = {
    "prevertical": {"markup": pa.list_(pa.struct([("offset", pa.int32()), ("tag", pa.string())]))},
    "conllu": CONLLU_COLUMNS,
}


class Layout(Settings):
    """The one schema of all documents, in a form that a manifest can hold."""

    input_columns: str
    """The columns that pass through, by their names in the input: an Arrow schema in base64."""

    @property
    def input_schema(self) -> pa.Schema:
        return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(self.input_columns)))

    @property
    def arrow_schema(self) -> pa.Schema:
        """`id`, `text`, the input's other columns and `extra`. No column is called `sentences`."""
        schema = self.input_schema
        passed = [(_output_name(field.name, schema.names), field.type) for field in schema]
        return pa.schema([("id", pa.string()), ("text", pa.string()), *passed, ("extra", pa.string())])


def infer_layout(sources: Sequence[Source], options: ReadOptions) -> Layout:
    """Read every footer and a sample of the other files, and refuse a wrong text or id column.

    For files that join a stored layout, call this as a check and keep the stored one.
    """
    columns: dict[str, pa.DataType] = {}
    for found in _find_columns(sources, options):
        for name, type_ in found.items():
            columns[name] = merge(columns.get(name, pa.null()), type_)
    schema = pa.schema([(name, settle(type_)) for name, type_ in columns.items()])
    return Layout(input_columns=base64.b64encode(schema.serialize()).decode())


def passed_columns(schema: pa.Schema, options: ReadOptions) -> list[pa.Field]:
    """A table's columns, less those that become `text` and `id` unchanged."""
    id_is_kept = (options.id_column or "id") == "id"
    return [
        field
        for field in schema
        if field.name != options.text_column
        and not (id_is_kept and field.name == "id" and field.type in (pa.string(), pa.null()))
    ]


def spread(sources: Sequence[Source], most: int) -> list[Source]:
    """Evenly, from the first to the last."""
    count = min(len(sources), most)
    return [sources[i * (len(sources) - 1) // max(count - 1, 1)] for i in range(count)]


def _output_name(name: str, taken: Sequence[str]) -> str:
    return free_name(name, taken) if name.lower() in RESERVED else name


def _find_columns(sources: Sequence[Source], options: ReadOptions) -> Iterator[dict[str, pa.DataType]]:
    with ThreadPoolExecutor(_FOOTER_READERS) as pool:
        yield from pool.map(lambda s: _footer_columns(s, options), [s for s in sources if s.is_table])
    for format_ in sorted({source.format for source in sources if not source.is_table}):
        files = [source for source in sources if source.format == format_ and source.size]
        yield _FIXED_COLUMNS.get(format_, {})
        yield _sample_columns(spread(files, SAMPLED_FILES), format_, options)


def _footer_columns(source: Source, options: ReadOptions) -> dict[str, pa.DataType]:
    with open_table(source) as table:
        schema = plain_schema(table.schema)
    empty = pa.record_batch([pa.nulls(0, field.type) for field in schema], schema=schema)
    text = find_column(empty, options.text_column)
    if text is None or text.type not in (pa.string(), pa.binary(), pa.null()):
        raise _no_text_column(source, options, schema)
    if options.id_column and find_column(empty, options.id_column) is None:
        raise _no_id_column(source, options, list(_dotted(schema)))
    return {f.name: f.type for f in passed_columns(schema, options) if plain(f.type) is not None}


def _sample_columns(
    sources: Sequence[Source], format_: Format, options: ReadOptions
) -> dict[str, pa.DataType]:
    documents: list[Document] = []
    textless: list[dict[str, Any]] = []
    faults: list[str] = []
    for source in sources:
        for record in _sample(source, options):
            try:
                documents += filter(None, [parse_record(record, format_, options)])
            except BadDocumentError as error:
                if error.reason == "missing-text" and record.content:
                    textless.append(parse_json(record.content, options))
                elif format_ == "jsonl" and error.reason != "too-large":
                    faults.append(f"{source.url}, line {record.line}: {error.detail}")
    if not documents and len(faults) > len(textless):
        raise MorphrayError(f"{faults[0]}; JSON Lines has one whole object on each line")
    if not documents and textless:
        raise _no_text_column(sources[0], options, pa.schema(infer_fields(textless)))
    columns = infer_fields(document.fields for document in documents)
    has_no_ids = bool(documents) and all(document.id is None for document in documents)
    if options.id_column and has_no_ids and format_ != "text":
        raise _no_id_column(sources[0], options, [options.text_column, *_dotted(pa.schema(columns))])
    return columns


def _sample(source: Source, options: ReadOptions) -> Iterator[Record]:
    with StoredFile(source) as file:
        size = 0
        for count, record in enumerate(read_records(source, file, options), 1):
            yield record
            size += len(record.content or b"")
            if count == SAMPLED_RECORDS or size >= SAMPLED_BYTES:
                return


def _dotted(fields: Iterable[pa.Field]) -> dict[str, pa.DataType]:
    leaves: dict[str, pa.DataType] = {}
    for field in fields:
        leaves |= _dotted(field.flatten()) if pa.types.is_struct(field.type) else {field.name: field.type}
    return leaves


def _no_text_column(source: Source, options: ReadOptions, schema: pa.Schema) -> MorphrayError:
    names = ", ".join(name for name, type_ in _dotted(schema).items() if type_ in (pa.string(), pa.binary()))
    remedy = f": give --text-column one of {names}" if names else ", nor by another name"
    return MorphrayError(f"{source.url} has no column of strings called {options.text_column!r}{remedy}")


def _no_id_column(source: Source, options: ReadOptions, names: list[str]) -> MorphrayError:
    return MorphrayError(
        f"{source.url} has no ids in a column {options.id_column!r}: "
        f"leave out --id-column or give it one of {', '.join(dict.fromkeys(names))}"
    )
