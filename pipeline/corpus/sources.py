"""An input file: its bytes as they are stored, unpacked, and as UTF-8 text with plain line feeds."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

import pyarrow as pa

from morphray.models.base.files import Compression, zstd
from morphray.models.base.settings import Settings
from morphray.pipeline.corpus.locations import Location, patiently
from morphray.pipeline.corpus.options import MIB, ReadOptions
from morphray.pipeline.corpus.rejects import BadFileError, FileFault

BLOCK_BYTES = 4 * MIB
CHUNK_BYTES = MIB
HEAD_BYTES = 1 << 16
_KEEP_BAD_BYTES = "morphray-surrogates"
_DECOMPRESSORS: dict[Compression, Callable[[], Any]] = {
    "bz2": bz2.BZ2Decompressor,
    "xz": lzma.LZMADecompressor,
    "zstd": partial(zstd.ZstdDecompressor, options={zstd.DecompressionParameter.window_log_max: 31}),
}
_NOT_TEXT = {
    b"\x1f\x8b\x08": "compressed with gzip: end its name in .gz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd: end its name in .zst",
    b"\xfd7zXZ": "compressed with xz: end its name in .xz",
    b"BZh91AY&SY": "compressed with bzip2: end its name in .bz2",
    b"PK\x03\x04": "a ZIP archive or an Office file: unpack it, or save it as CSV or text",
    b"PAR1\x15": "Parquet: end its name in .parquet, and leave out --format",
    b"ARROW1\0": "Arrow: end its name in .arrow, and leave out --format",
}


class SourceFile(Settings):
    """A file and how to read it. Two sources with one URL are equal unless either of these has changed."""

    url: str
    """An absolute path or an fsspec URL. It never holds credentials."""
    size: int
    version: str
    """The ETag, or else the time of the last change."""
    format: str
    """What its name or `--format` says. Its content may show it to be another: see `formats.identify`."""
    is_format_given: bool = False
    compression: Compression | None = None
    encoding: str = "utf-8"

    def error(self, fault: FileFault, detail: str) -> BadFileError:
        return BadFileError(self.url, fault, detail)

    def damaged(self, container: str, cause: object) -> BadFileError:
        cause = " ".join(str(cause).split())
        return self.error(
            "damaged", f"is truncated, damaged or not {container} ({cause}): fetch it again or leave it out"
        )

    @contextmanager
    def decoding(self, container: str) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, pa.ArrowException) as error:
            raise self.damaged(container, error) from None


class StoredFile(io.RawIOBase):
    """A file whose failures no decoder can mistake for bad data, or for its end."""

    def __init__(self, source: SourceFile) -> None:
        self._source = source
        self._position = 0
        self._file: BinaryIO = io.BytesIO()  # what `close` finds if opening fails
        if patiently(source.url, self._open) != source.size:
            self.close()
            raise source.error("changed", "has changed since it was listed: wait until it is complete")

    def _open(self) -> int:
        location = Location.of(self._source.url)
        self._file = location.filesystem.open(location.path, "rb", block_size=BLOCK_BYTES)
        return self._file.seek(0, io.SEEK_END)

    def read(self, size: int = -1) -> bytes:
        left = max(self._source.size - self._position, 0)
        data = patiently(self._source.url, partial(self._read_exactly, left if size < 0 else min(size, left)))
        self._position += len(data)
        return data

    def _read_exactly(self, size: int) -> bytes:
        self._file.seek(self._position)
        if len(data := self._file.read(size)) < size:
            raise EOFError(f"it ended after {self._position + len(data):,} of {self._source.size:,} bytes")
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


class TextContent:
    """A file of a text format: a look at its start, and one pass over all of it, by `unpacked` or `text`."""

    def __init__(self, source: SourceFile, file: StoredFile, options: ReadOptions) -> None:
        self.source, self.options = source, options
        start, self.unpacked = _peek(unpack(source, file), HEAD_BYTES)
        if kind := next((kind for magic, kind in _NOT_TEXT.items() if start.startswith(magic)), None):
            raise source.error("wrong-format", f"is {kind}")
        head = b"".join(self._as_text([start]))
        _check_encoding(source, start, head)
        self.head = head if len(start) < HEAD_BYTES else head[: head.rfind(b"\n") + 1] or head
        """The first lines, as in `text`."""

    def text(self) -> Iterator[bytes]:
        """Bytes that are wrong in the encoding come out as wrong UTF-8, so only their document is lost."""
        return self._as_text(self.unpacked)

    def _as_text(self, stored: Iterable[bytes]) -> Iterator[bytes]:
        chunks = iter(stored) if self.source.encoding == "utf-8" else _transcoded(self.source, stored)
        chunk = b""
        while len(chunk) < len(codecs.BOM_UTF8) and (following := next(chunks, None)) is not None:
            chunk += following
        chunk = chunk.removeprefix(codecs.BOM_UTF8)
        for following in chunks:
            if chunk.endswith(b"\r"):
                chunk, following = chunk[:-1], b"\r" + following
            yield _with_line_feeds(chunk)
            chunk = following
        yield _with_line_feeds(chunk)


class ChunkStream(io.RawIOBase):
    """Chunks of bytes as a file, for libraries that want one."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._chunk = iter(chunks), io.BytesIO()

    def readinto(self, buffer: Any) -> int:
        while not (size := self._chunk.readinto(buffer)) and (chunk := next(self._chunks, None)) is not None:
            self._chunk = io.BytesIO(chunk)
        return size

    def readable(self) -> bool:
        return True


def unpack(source: SourceFile, file: StoredFile) -> Iterator[bytes]:
    with source.decoding(str(source.compression)):
        if source.compression in _DECOMPRESSORS:
            yield from _unpack_members(file, _DECOMPRESSORS[source.compression])
        else:
            stream = gzip.GzipFile(fileobj=file) if source.compression else file
            yield from iter(partial(stream.read, CHUNK_BYTES), b"")


def _unpack_members(file: StoredFile, start: Callable[[], Any]) -> Iterator[bytes]:
    """`bz2.open` and `lzma.open` take padding or damage at the start of a later member for the end."""
    decompressor = start()
    while True:
        if decompressor.eof:
            data = decompressor.unused_data
            while not (data := data.lstrip(b"\0")):
                if not (data := file.read(CHUNK_BYTES // 16)):
                    return
            decompressor = start()
        elif not decompressor.needs_input:
            data = b""
        elif not (data := file.read(CHUNK_BYTES // 16)):
            raise EOFError("it ends before its end mark")
        if chunk := decompressor.decompress(data, CHUNK_BYTES):
            yield chunk


def _peek(chunks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """The first bytes, and all of the chunks."""
    taken, n_bytes = [], 0
    while n_bytes < size and (chunk := next(chunks, None)) is not None:
        taken.append(chunk)
        n_bytes += len(chunk)
    return b"".join(taken)[:size], chain(taken, chunks)


def _check_encoding(source: SourceFile, stored: bytes, text: bytes) -> None:
    """Refuse a file whose first bytes plainly have another encoding."""
    is_wide = source.encoding.startswith(("utf-16", "utf-32"))
    has_wide_mark = stored.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if (has_wide_mark and not is_wide) or text.count(0, 0, 1024) > 256:
        detail = f"is not {source.encoding} text: if it is UTF-16, give --encoding utf-16"
        raise source.error("wrong-encoding", detail)
    if source.encoding != "utf-8" and (
        stored.startswith(codecs.BOM_UTF8) or (not is_wide and _is_evidently_utf8(stored))
    ):
        raise source.error("wrong-encoding", f"is UTF-8, not {source.encoding}: read it without --encoding")


def _is_evidently_utf8(head: bytes) -> bool:
    """Letters of other encodings all but never happen to form UTF-8's sequences."""
    try:
        return not codecs.getincrementaldecoder("utf-8")().decode(head).isascii()
    except UnicodeDecodeError:
        return False


def _with_line_feeds(chunk: bytes) -> bytes:
    return chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk


def _transcoded(source: SourceFile, chunks: Iterable[bytes]) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(source.encoding)(_KEEP_BAD_BYTES)
    try:
        for chunk in chunks:
            yield decoder.decode(chunk).encode(errors="surrogatepass")
        yield decoder.decode(b"", final=True).encode(errors="surrogatepass")
    except UnicodeError as error:  # UTF-16 and UTF-32 without a byte order mark
        raise source.error(
            "wrong-encoding", f"is not {source.encoding} ({error}): check --encoding"
        ) from None


def _as_surrogates(error: UnicodeError) -> tuple[str, int]:
    """Like `surrogateescape`, which refuses the bytes below 128 that bad UTF-16 has."""
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(0xDC00 + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error(_KEEP_BAD_BYTES, _as_surrogates)
