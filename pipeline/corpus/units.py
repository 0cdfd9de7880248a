"""Cutting a task into units. Nothing is parsed here, so one reader keeps many workers busy."""

import pickle
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints, bounds_of
from morphray.models.base.settings import Settings
from morphray.pipeline.corpus.digests import ContentDigest, DocumentHasher, digest_of
from morphray.pipeline.corpus.formats import FilePiece, read_file
from morphray.pipeline.corpus.formats.records import RawRecord
from morphray.pipeline.corpus.options import MIB, ReadOptions
from morphray.pipeline.corpus.plan import PlannedFile, ReadTask
from morphray.pipeline.corpus.rejects import PASSING_FAULTS, BadFileError
from morphray.pipeline.corpus.sources import BadFile

DOCUMENT_BYTES = 64
"""What a document counts for beside its content, so that tiny ones do not come by the million."""
_MOST_HELD_BYTES = 32 * MIB


class UnitProvenance(Settings):
    """What a reader saw for one unit. Files go by their labels."""

    digests: dict[str, ContentDigest] = {}  # noqa: RUF012
    """Of each file that the unit touches, as far as the unit's end."""
    bad_files: dict[str, BadFile] = {}  # noqa: RUF012
    follows: str = ""
    """The `link` of the unit before. Units of one task that were cut from different contents disagree."""

    @property
    def link(self) -> str:
        return digest_of([self.follows, *map(list, self.digests.values())])


class RawUnit(NamedTuple):
    name: str
    """Safe as a file name, without dots, and in input order when sorted. It starts with `ReadTask.prefix`."""
    size: int
    """The stored bytes that it stands for, to show progress by."""
    payload: bytes
    """Its `FileSlice`s, pickled."""
    provenance: UnitProvenance


@dataclass
class FileSlice:
    """Consecutive documents of one file. A payload holds a list of these, and is never stored."""

    file: PlannedFile
    format: str
    position: int
    records: list[RawRecord] = field(default_factory=list)
    batches: list[pa.RecordBatch] = field(default_factory=list)


def read_units(
    task: ReadTask, options: ReadOptions, finished: Container[str] = (), *, set_aside: bool = False
) -> Iterator[RawUnit]:
    """The task's units that are not finished, in bounded memory.

    A task has at least one unit, which may hold no document and must still be recorded as finished.
    A file without documents is noted in the unit's provenance, and with `set_aside` any bad file is. If it
    shares the task, none of its documents comes out. If it is alone, its units are to be withdrawn; so a
    fault that may pass is still raised, and leaves the task unfinished.
    """
    cutter = _UnitCutter(task, finished)
    for file in task.files:
        read = partial(read_file, file.source, file.options or options, task.rows)
        is_withheld = set_aside and len(task.files) > 1
        try:
            pieces = _read_through(read) if is_withheld else read()
            is_withheld = False
            yield from cutter.cut(file, pieces)
        except BadFileError as error:
            is_withdrawn = set_aside and len(task.files) == 1 and error.fault not in PASSING_FAULTS
            if not (is_withheld or is_withdrawn or error.fault == "no-documents"):
                raise
            cutter.leave_out(file, error)
    yield from cutter.close(task.size, is_last=True)


def _read_through(read: Callable[[], Iterator[FilePiece]]) -> Iterable[FilePiece]:
    """Meet any fault of a small file before a piece is used. One that unpacks to much is read twice."""
    held, size = [], 0
    for piece in read():
        content = piece[1]
        size += DOCUMENT_BYTES + (content.size if isinstance(content, RawRecord) else content.nbytes)
        if size <= _MOST_HELD_BYTES:
            held.append(piece)
    return held if size <= _MOST_HELD_BYTES else read()


class _UnitCutter:
    """A full unit is closed only when a further document turns up, so that the last is known as such."""

    def __init__(self, task: ReadTask, finished: Container[str]) -> None:
        self._task, self._finished = task, finished
        self._slices: list[FileSlice] = []
        self._digests: dict[str, ContentDigest] = {}
        self._bad_files: dict[str, BadFile] = {}
        self._link = ""
        self._index = 0
        self._filled = 0
        self._passed = 0  # stored bytes of the files that are done
        self._reported = 0

    def cut(self, file: PlannedFile, pieces: Iterable[FilePiece]) -> Iterator[RawUnit]:
        task, hasher, slice_ = self._task, DocumentHasher(), None
        size = file.source.size if len(task.files) > 1 else task.size
        row = task.rows.start + 1
        for format_, whole, share in pieces:
            for content, n_bytes in self._fitting(whole):
                if self._filled >= task.unit_bytes:
                    if slice_:
                        self._digests[file.label] = hasher.digest(is_final=False)
                    yield from self.close(self._passed + int(size * share))
                    slice_ = None
                if not slice_:
                    slice_ = FileSlice(
                        file, format_, content.position if isinstance(content, RawRecord) else row
                    )
                    self._slices.append(slice_)
                if isinstance(content, RawRecord):
                    slice_.records.append(content)
                else:
                    slice_.batches.append(content)
                    row += len(content)
                hasher.add(format_, content)
                self._filled += n_bytes
        self._digests[file.label] = hasher.digest(is_final=True)
        self._passed += size

    def leave_out(self, file: PlannedFile, error: BadFileError) -> None:
        self._bad_files[file.label] = BadFile.of(file.source, error)

    def close(self, progress: int, is_last: bool = False) -> Iterator[RawUnit]:
        slices = self._slices
        label, position = (slices[0].file.label, slices[0].position) if slices else ("empty", 1)
        name = self._task.unit_name(self._index, label, position, is_last)
        size = max(min(progress, self._task.size) - self._reported, 0)
        provenance = UnitProvenance(digests=self._digests, bad_files=self._bad_files, follows=self._link)
        self._slices, self._digests, self._bad_files, self._link = [], {}, {}, provenance.link
        self._filled = 0
        self._index += 1
        self._reported += size
        if name not in self._finished:
            for slice_ in slices:
                if slice_.batches:  # a pickled slice would carry its whole batch along
                    slice_.batches = [pa.concat_batches(slice_.batches)]
            yield RawUnit(name, size, pickle.dumps(slices, pickle.HIGHEST_PROTOCOL), provenance)

    def _fitting(
        self, content: RawRecord | pa.RecordBatch
    ) -> Iterator[tuple[RawRecord | pa.RecordBatch, int]]:
        """A record, or a batch in slices that each end with the unit then open; and the bytes of each."""
        if isinstance(content, RawRecord):
            yield content, len(content.content or b"") + DOCUMENT_BYTES
            return
        bounds, start, unit_bytes = bounds_of(_row_bytes(content)), 0, self._task.unit_bytes
        while start < len(content):
            room = unit_bytes - self._filled if self._filled < unit_bytes else unit_bytes
            stop = min(int(np.searchsorted(bounds, bounds[start] + room)), len(content))
            yield content.slice(start, stop - start), int(bounds[stop] - bounds[start])
            start = stop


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
