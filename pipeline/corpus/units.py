"""Cutting a task into units. Nothing is parsed here, so one reader keeps many workers busy."""

import pickle
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints, bounds_of
from morphray.pipeline.corpus.formats import TABLE_FORMATS, read_records
from morphray.pipeline.corpus.formats.records import RawRecord
from morphray.pipeline.corpus.formats.tables import plain_schema
from morphray.pipeline.corpus.options import ReadOptions
from morphray.pipeline.corpus.plan import ReadTask
from morphray.pipeline.corpus.rejects import BadFileError, SkippedFile
from morphray.pipeline.corpus.sources import SourceFile, StoredFile

DOCUMENT_BYTES = 64
"""What a document counts for beside its content, so that tiny ones do not come by the million."""


class RawUnit(NamedTuple):
    name: str
    """Safe as a file name, without dots, and in input order when sorted. It starts with `ReadTask.prefix`."""
    size: int
    """The stored bytes that it stands for, to show progress by."""
    payload: bytes
    """Pickled: its `FileSlice`s, and the files that were skipped since the unit before."""


@dataclass
class FileSlice:
    """Consecutive documents of one file. A payload holds a list of these, and is never stored."""

    url: str
    label: str
    format: str
    position: int
    records: list[RawRecord] = field(default_factory=list)
    batches: list[pa.RecordBatch] = field(default_factory=list)


def read_units(task: ReadTask, options: ReadOptions, finished: Set[str] = frozenset()) -> Iterator[RawUnit]:
    """The task's units that are not finished, in bounded memory.

    A task has at least one unit, which may hold no document and must still be recorded as finished.
    A file without documents is skipped. Any other `BadFileError` ends the task.
    """
    cutter = _UnitCutter(task, finished)
    for source, label in zip(task.sources, task.labels, strict=True):
        if source.format in TABLE_FORMATS:
            yield from cutter.cut_table(source, label)
        else:
            yield from cutter.cut_text(source, label, options)
    yield from cutter.close(task.size, is_last=True)


class _UnitCutter:
    """A full unit is closed only when a further document turns up, so that the last is known as such."""

    def __init__(self, task: ReadTask, finished: Set[str]) -> None:
        self._task, self._finished = task, finished
        self._pieces: list[FileSlice] = []
        self._skipped: list[SkippedFile] = []
        self._index = 0
        self._filled = 0
        self._passed = 0  # stored bytes of the files that are done
        self._reported = 0

    def cut_text(self, source: SourceFile, label: str, options: ReadOptions) -> Iterator[RawUnit]:
        unit_bytes = self._task.unit_bytes
        piece = None
        try:
            with StoredFile(source) as file:
                format_, records = read_records(source, file, options)
                for record in records:
                    if self._filled >= unit_bytes:
                        yield from self.close(self._passed + file.tell())
                        piece = None
                    piece = piece or self._begin(source, label, format_, record.position)
                    piece.records.append(record)
                    self._filled += len(record.content or b"") + DOCUMENT_BYTES
        except BadFileError as error:
            if error.fault != "no-documents":
                raise
            self._skipped.append(error.as_skipped())
        self._passed += source.size

    def cut_table(self, source: SourceFile, label: str) -> Iterator[RawUnit]:
        task, groups = self._task, self._task.row_groups
        row, size = (groups.first_row, task.size) if groups else (1, source.size)
        piece = None
        with TABLE_FORMATS[source.format].open(source) as table:
            schema = plain_schema(table.schema)
            for stored, share in table.batches(groups and range(groups.start, groups.stop)):
                batch = stored.rename_columns(schema.names).cast(schema)
                bounds = bounds_of(_row_bytes(batch))
                start = 0
                while start < len(batch):
                    if self._filled >= task.unit_bytes:
                        yield from self.close(self._passed + int(size * share))
                        piece = None
                    full = bounds[start] + task.unit_bytes - self._filled
                    stop = min(int(np.searchsorted(bounds, full)), len(batch))
                    piece = piece or self._begin(source, label, source.format, row + start)
                    piece.batches.append(batch.slice(start, stop - start))
                    self._filled += int(bounds[stop] - bounds[start])
                    start = stop
                row += len(batch)
        self._passed += size

    def close(self, progress: int, is_last: bool = False) -> Iterator[RawUnit]:
        task, pieces, skipped = self._task, self._pieces, self._skipped
        label, position = (pieces[0].label, pieces[0].position) if pieces else (task.labels[0], 1)
        name = task.unit_name(self._index, label, position, is_last)
        size = max(progress - self._reported, 0)
        self._pieces, self._skipped, self._filled = [], [], 0
        self._index += 1
        self._reported += size
        if name not in self._finished:
            for piece in pieces:
                if piece.batches:  # a pickled slice would carry its whole batch along
                    piece.batches = [pa.concat_batches(piece.batches)]
            yield RawUnit(name, size, pickle.dumps((pieces, skipped), pickle.HIGHEST_PROTOCOL))

    def _begin(self, source: SourceFile, label: str, format_: str, position: int) -> FileSlice:
        self._pieces.append(FileSlice(source.url, label, format_, position))
        return self._pieces[-1]


def _row_bytes(batch: pa.RecordBatch) -> Ints:
    return sum(map(_value_bytes, batch.columns), np.full(len(batch), DOCUMENT_BYTES, np.int64))


def _value_bytes(values: pa.Array) -> Ints:
    """From the values alone: the sizes of buffers would move the cuts with Arrow's version."""
    if values.type in (pa.string(), pa.binary()):
        return np.asarray(pc.binary_length(values).fill_null(0), np.int64)
    if pa.types.is_struct(values.type):
        return sum(map(_value_bytes, values.flatten()), np.zeros(len(values), np.int64))
    if pa.types.is_list(values.type):
        bounds = bounds_of(np.asarray(values.value_lengths().fill_null(0)))
        return np.diff(bounds_of(_value_bytes(values.flatten()))[bounds])
    return np.full(len(values), 8, np.int64)
