"""Digests of a file's documents as they are read, which neither its name nor its compression changes."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import nullcontext
from itertools import islice
from threading import Lock
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.pipeline.corpus.formats import TABLE_FORMATS, read_file
from morphray.pipeline.corpus.formats.records import RawRecord
from morphray.pipeline.corpus.formats.tables import RowRange
from morphray.pipeline.corpus.options import MIB, ReadOptions
from morphray.pipeline.corpus.sources import HEAD_BYTES, SourceFile, StoredFile, peek, unpack

_HEAD_ROWS = RowRange(0, 16)
_LARGE_BYTES = 16 * MIB
_ONE_AT_A_TIME = Lock()
"""An Arrow file's batch is held whole, however large it is."""


class ContentDigest(NamedTuple):
    """Of a file's documents, from where a task began to read it."""

    n_documents: int
    sha256: str
    is_final: bool
    """Whether the task has no more of the file to read."""


class DocumentHasher:
    """The result does not depend on how a table's rows are cut into batches."""

    def __init__(self) -> None:
        self._hashes = defaultdict[str, "hashlib._Hash"](hashlib.sha256)
        self._n_documents = 0
        self._context: object = None

    def add(self, format_: str, content: RawRecord | pa.RecordBatch) -> None:
        if isinstance(content, RawRecord):
            update = self._hashes[format_].update
            if content.context is not self._context:
                self._context = content.context
                update(ascii(content.context).encode())
            update(b"%d %d %b" % (content.position, content.size, content.content or b""))
            self._n_documents += 1
        else:
            for name, column in zip(content.schema.names, content.columns, strict=True):
                self._add_values(name, column)
            self._n_documents += len(content)

    def digest(self, is_final: bool) -> ContentDigest:
        parts = sorted((path, hash_.hexdigest()) for path, hash_ in self._hashes.items())
        return ContentDigest(self._n_documents, digest_of(parts), is_final)

    def _add_values(self, path: str, values: pa.Array) -> None:
        """Each stream of bytes has a hash of its own. Buffers may hold anything under a null."""
        self._hashes[f"{path}\0nulls"].update(np.asarray(values.is_null()).tobytes())
        type_, values = values.type, values.drop_null()
        if not len(values):
            return
        if pa.types.is_struct(type_):
            for name, child in zip(type_.names, values.flatten(), strict=True):
                self._add_values(f"{path}\0.{name}", child)
        elif pa.types.is_map(type_):
            self._add_values(f"{path}\0map", values.cast(pa.list_(type_.field(0).type)))
        elif pa.types.is_list(type_):
            self._add_values(f"{path}\0lengths", values.value_lengths())
            self._add_values(f"{path}\0items", values.flatten())
        elif type_ in (pa.string(), pa.binary()):
            self._add_values(f"{path}\0lengths", pc.binary_length(values))
            _, offsets, data = values.buffers()
            start, end = np.frombuffer(offsets, np.int32)[[values.offset, values.offset + len(values)]]
            self._hashes[path].update(data[start:end])
        elif pa.types.is_primitive(type_) and type_.bit_width >= 8:
            width = type_.byte_width
            self._hashes[path].update(values.buffers()[1].slice(values.offset * width, len(values) * width))
        else:
            self._hashes[path].update("".join(f"{value!a}," for value in values.to_pylist()).encode())


def digest_of(values: Iterable[object]) -> str:
    """128 bits, as a manifest and its receipts hold many."""
    return hashlib.sha256(ascii(list(values)).encode()).hexdigest()[:32]


def digest_documents(
    source: SourceFile, options: ReadOptions, rows: RowRange, is_glance: bool = False
) -> str:
    """What a reader would find for these documents. Only a table's may start after its first."""
    hasher, pieces = DocumentHasher(), read_file(source, options, rows, is_glance)
    with _ONE_AT_A_TIME if source.format == "arrow" and source.size > _LARGE_BYTES else nullcontext():
        for format_, content, _ in pieces if source.format in TABLE_FORMATS else islice(pieces, rows.stop):
            hasher.add(format_, content)
    return hasher.digest(is_final=True).sha256


def digest_head(source: SourceFile, options: ReadOptions) -> str:
    """Equal files have equal heads, even if they are listed with other encodings. It is cheap to read."""
    if source.format in TABLE_FORMATS:
        return digest_documents(source, options, _HEAD_ROWS, is_glance=True)
    with StoredFile(source, is_glance=True) as file:
        start = peek(unpack(source, file), HEAD_BYTES)[0]
    return hashlib.sha256(start or source.url.encode()).hexdigest()[:32]  # an empty file is no other's copy
