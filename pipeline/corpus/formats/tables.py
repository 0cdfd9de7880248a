"""Parquet and Arrow files, a batch of rows at a time."""

import io
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from morphray.pipeline.corpus.columns import plain
from morphray.pipeline.corpus.sources import BLOCK_BYTES, SourceFile, StoredFile, unpack

_MOST_ROWS = 1024
_CONTINUATION = b"\xff" * 4
"""Each message of an Arrow stream starts so, except in the format from before 2019."""
Batches = Iterator[tuple[pa.RecordBatch, float]]
"""Each batch comes with the share of what was asked for that is read so far."""


class ParquetTable:
    def __init__(self, file: BinaryIO) -> None:
        # Without the first two settings, a whole row group is held in memory.
        self._file = pq.ParquetFile(
            file, buffer_size=BLOCK_BYTES, pre_buffer=False, page_checksum_verification=True
        )
        self.schema = self._file.schema_arrow

    def row_groups(self) -> list[tuple[int, int]]:
        """The rows and the unpacked bytes of each."""
        groups = map(self._file.metadata.row_group, range(self._file.num_row_groups))
        return [(group.num_rows, group.total_byte_size) for group in groups]

    def batches(self, row_groups: Sequence[int] | None) -> Batches:
        sizes = self.row_groups()
        groups = range(len(sizes)) if row_groups is None else row_groups
        total, done = sum(sizes[group][0] for group in groups), 0
        for group in groups:
            rows, size = sizes[group]
            batch_rows = max(min(BLOCK_BYTES * rows // max(size, 1), _MOST_ROWS), 1)
            for batch in self._file.iter_batches(batch_rows, [group], use_threads=False):
                done += len(batch)
                yield batch, done / max(total, 1)


class ArrowTable:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._size = file, file.seek(0, io.SEEK_END)
        file.seek(0)
        magic = file.read(6)
        self._is_stream = is_stream = magic != b"ARROW1"
        if is_stream:  # Arrow's reader would take a cut between two batches for the end
            file.seek(max(self._size - 8, 0))
            if not file.read(8).endswith(_CONTINUATION * magic.startswith(_CONTINUATION) + bytes(4)):
                raise EOFError("it has no end mark")
        file.seek(0)
        options = pa.ipc.IpcReadOptions(use_threads=False)
        self._reader = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(file, options=options)
        self.schema = self._reader.schema

    def batches(self, row_groups: Sequence[int] | None) -> Batches:
        reader = self._reader
        if isinstance(reader, pa.ipc.RecordBatchFileReader):
            reader = map(reader.get_batch, range(reader.num_record_batches))
        start = 0
        for batch in reader:
            batch.validate()
            end = self._file.tell()
            for row in range(0, len(batch), _MOST_ROWS):
                position = start + (end - start) * min((row + _MOST_ROWS) / len(batch), 1)
                yield batch.slice(row, _MOST_ROWS), position / self._size
            start = end
        if self._is_stream and self._file.tell() < self._size:
            raise OSError("it goes on after its end mark")


@dataclass(frozen=True)
class TableFormat:
    extensions: tuple[str, ...]
    reader: type[ParquetTable | ArrowTable]

    @contextmanager
    def open(self, source: SourceFile) -> Iterator[ParquetTable | ArrowTable]:
        with ExitStack() as stack:
            stored = stack.enter_context(StoredFile(source))
            file: Any = stored
            if source.compression:  # both formats are read from the end
                file = stack.enter_context(TemporaryFile())
                file.writelines(unpack(source, stored))
            with source.decoding(source.format.title()):
                yield self.reader(file)


PARQUET = TableFormat(("parquet", "pq"), ParquetTable)
ARROW = TableFormat(("arrow", "arrows", "feather", "ipc"), ArrowTable)


def plain_schema(schema: pa.Schema) -> pa.Schema:
    """A column that Parquet cannot hold keeps its type, and a repeated name gets a number."""
    fields: dict[str, pa.DataType] = {}
    for index, field in enumerate(schema):
        type_ = plain(field.type)
        name = f"{field.name}_{index}" if field.name in fields else field.name
        fields[name] = field.type if type_ is None else type_
    return pa.schema(fields)


def find_column(batch: pa.RecordBatch, name: str) -> pa.Array | None:
    """The column of this name, or at this dotted path."""
    while name not in batch.schema.names:
        if not any(pa.types.is_struct(field.type) for field in batch.schema):
            return None
        flat = pa.Table.from_batches([batch]).flatten()
        batch = pa.record_batch([column.combine_chunks() for column in flat.columns], flat.column_names)
    return batch.column(batch.schema.names.index(name))
