"""Reading an output folder in input order, by document or by word, without Ray or torch."""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import rich.progress
from rich.console import Console

from morphray.models.base.arrays import owners, places
from morphray.models.base.errors import MorphrayError
from morphray.pipeline.corpus.columns import free_name
from morphray.pipeline.output import manifest as manifests
from morphray.pipeline.output.flat import FlatWords
from morphray.pipeline.output.parts import OutputFolder
from morphray.pipeline.output.statistics import UnitReceipt
from morphray.pipeline.output.storage import StorageFolder

BATCH_WORDS = 100_000


class OutputReader:
    """Unless `partial`, a folder whose job has not finished is refused."""

    def __init__(self, url: str, *, partial: bool = False) -> None:
        self.folder = StorageFolder(url)
        manifest = manifests.load(self.folder)
        if manifest is None:
            raise MorphrayError(
                f"{url} has no {manifests.MANIFEST}: give the folder that was annotate's --output"
            )
        self.settings, self.format_version = manifest.settings, manifest.format_version
        self._output = OutputFolder(url, self.settings.output_format)

        tasks = {task.prefix for task in manifest.plan.tasks if task.files}
        finished = {unit for unit in self._output.finished() if unit[: unit.find("-") + 1] in tasks}
        self.units = sorted(finished)
        self.summary = self._output.summary()
        self.bad_files = manifest.plan.bad_files
        self.is_finished = self.summary is not None and not (
            self.bad_files or manifest.plan.pending(finished)
        )
        if not self.units or not (self.is_finished or partial):
            remedy = ", or ask for what is there with --partial (partial=True)" if self.units else ""
            raise MorphrayError(f"{url} is unfinished: run the same annotate command to resume{remedy}")

    @cached_property
    def schema(self) -> pa.Schema:
        with self._part(self.units[0]) as content:
            is_arrow = self.settings.output_format == "arrow"
            return pa.ipc.open_file(content).schema if is_arrow else pq.read_schema(content)

    def receipts(self, *, progress: bool = False) -> Iterable[UnitReceipt]:
        """One for each part. With `progress`, a terminal shows a bar."""
        receipts, console = self._output.receipts(self.units), Console(stderr=True)
        if progress and console.is_terminal:
            return rich.progress.track(receipts, "Reading", len(self.units), console=console, transient=True)
        return receipts

    def batches(self, receipt: UnitReceipt, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        """A part's documents, with about BATCH_WORDS words to a batch."""
        counts = receipt.statistics
        n_rows = max(1, counts.documents * BATCH_WORDS // max(counts.words, BATCH_WORDS))
        with self._part(receipt.unit, receipt.crc32) as content:
            if self.settings.output_format == "arrow":
                table = pa.ipc.open_file(content).read_all()
                yield from table.select(columns or table.column_names).to_batches(n_rows)
            else:
                part = pq.ParquetFile(content, page_checksum_verification=True)
                yield from part.iter_batches(n_rows, columns=columns, use_threads=False)

    @contextmanager
    def _part(self, unit: str, crc32: int | None = None) -> Iterator[pa.Buffer]:
        name = f"{unit}.{self.settings.output_format}"
        content = self.folder.read(name) or b""
        damaged = MorphrayError(
            f"{self.folder.url}/{name} is damaged: delete it, and run the same annotate command again"
        )
        if crc32 not in (None, zlib.crc32(content)):
            raise damaged
        try:
            yield pa.py_buffer(content)
        except (pa.ArrowInvalid, OSError):
            raise damaged from None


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
    reader = OutputReader(os.fspath(source), partial=partial)
    columns = _columns(reader.schema, metadata)
    return WordTable(
        lambda: (batch for receipt in reader.receipts() for batch in reader.batches(receipt, columns)),
        pa.schema(map(reader.schema.field, columns)),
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
    flat = FlatWords.of(documents["sentences"])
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
