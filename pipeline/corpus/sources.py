"""An input file, and its bytes as they are stored."""

import io
from typing import BinaryIO

import fsspec

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import Compression, reaching
from morphray.models.base.settings import Settings
from morphray.pipeline.corpus.options import MIB, Format

BLOCK_BYTES = 4 * MIB


class Source(Settings):
    """Two sources with one URL are equal unless the file has changed."""

    url: str
    """An absolute path or an fsspec URL. It never holds credentials."""
    size: int
    version: str
    """The ETag, or else the time of the last change."""
    format: Format
    compression: Compression | None = None

    @property
    def is_table(self) -> bool:
        return self.format in ("parquet", "arrow")


class StoredFile(io.RawIOBase):
    """A file whose failures no decoder can mistake for bad data, or for its end."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._position = 0
        self._file: BinaryIO = io.BytesIO()  # what `close` finds if opening fails
        with reaching(source.url):
            filesystem, path = fsspec.url_to_fs(source.url)
            self._file = filesystem.open(path, "rb", block_size=BLOCK_BYTES)
            size = self._file.seek(0, io.SEEK_END)
        if size != source.size:
            self.close()
            raise MorphrayError(f"{source.url} has changed since it was listed: wait until it is complete")

    def read(self, size: int = -1) -> bytes:
        left = max(self._source.size - self._position, 0)
        size = left if size < 0 else min(size, left)
        with reaching(self._source.url):
            self._file.seek(self._position)
            data = self._file.read(size)
            if len(data) < size:
                raise EOFError(
                    f"it ended after {self._position + len(data):,} of {self._source.size:,} bytes"
                )
        self._position += size
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._source.size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._file.close()
        super().close()
