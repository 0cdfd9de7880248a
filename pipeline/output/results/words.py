"""Annotated documents as a table with a row for each word."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from morphray.models.base.arrays import owners
from morphray.models.base.errors import MorphrayError
from morphray.pipeline.corpus.columns import free_name
from morphray.pipeline.output.results.flat import Flat, places
from morphray.pipeline.output.results.folder import Results


class WordTable:
    """Reads its source anew, a batch at a time, whenever it is iterated or queried.

    DuckDB and Polars take it as it is, through Arrow's stream interface.
    """

    def __init__(self, documents: Callable[[], Iterable[pa.RecordBatch]], schema: pa.Schema) -> None:
        self._documents = documents
        self.schema: pa.Schema = _rows(pa.RecordBatch.from_pylist([], schema), 0).schema

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        n_documents = 0
        for documents in self._documents():
            yield _rows(documents, n_documents)
            n_documents += len(documents)

    def to_arrow(self) -> pa.Table:
        return pa.Table.from_batches(self, self.schema)

    def to_pandas(self) -> Any:
        return self.to_arrow().to_pandas()

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return pa.RecordBatchReader.from_batches(self.schema, iter(self)).__arrow_c_stream__(requested_schema)


def read_words(
    source: str | os.PathLike[str] | pa.Table | pa.RecordBatch,
    metadata: Sequence[str] = (),
    *,
    partial: bool = False,
) -> WordTable:
    """The words of an output folder or of a table of annotated documents, in order.

    Each row has its document's `id` and the columns that `metadata` names. An unfinished folder is
    refused unless `partial`.
    """
    if isinstance(source, pa.Table | pa.RecordBatch):
        table = pa.table(source).select(_columns(source.schema, metadata))
        return WordTable(table.to_batches, table.schema)
    if not isinstance(source, str | os.PathLike):
        raise MorphrayError(f"read_words takes a folder or an Arrow table, not {type(source).__name__}")
    results = Results(os.fspath(source), partial=partial)
    columns = _columns(results.schema, metadata)
    return WordTable(
        lambda: (batch for receipt in results.receipts() for batch in results.batches(receipt, columns)),
        pa.schema(map(results.schema.field, columns)),
    )


def _columns(schema: pa.Schema, metadata: Sequence[str]) -> list[str]:
    if "sentences" not in schema.names:
        raise MorphrayError("the table has no column `sentences`: annotate it first")
    known = [name for name in schema.names if name not in ("text", "sentences")]
    wanted = [metadata] if isinstance(metadata, str) else list(metadata)
    if unknown := [name for name in wanted if name not in known]:
        raise MorphrayError(f"there is no metadata {unknown[0]!r}: choose from {', '.join(known)}")
    return [name for name in known if name == "id" or name in wanted] + ["sentences"]


def _rows(documents: pa.RecordBatch, n_before: int) -> pa.RecordBatch:
    flat = Flat.of(documents["sentences"])
    document, sentence = owners(flat.word_bounds), owners(flat.sentence_bounds)
    columns = {
        "document": pa.array(n_before + document + 1, pa.int64()),
        "sentence": pa.array(places(flat.document_bounds)[sentence] + 1, pa.int32()),
        "word": pa.array(places(flat.sentence_bounds) + 1, pa.int32()),
    }
    words = pa.Table.from_struct_array(flat.words).flatten()
    for name in words.column_names:
        columns[name.replace(".", "_")] = words[name].combine_chunks()
    for name in documents.drop_columns("sentences").column_names:
        columns[free_name(name, columns)] = documents[name].take(document)
    return pa.record_batch(columns)
