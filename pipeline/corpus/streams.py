"""A file's content as a stream: unpacked and, if it is text, in UTF-8 with plain line feeds."""

import bz2
import codecs
import lzma
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain

import pyarrow as pa

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.corpus.options import MIB
from morphray.pipeline.corpus.sources import Source, StoredFile

CHUNK_BYTES = MIB
_KEEP_BAD_BYTES = "morphray-surrogates"


@contextmanager
def decoding(source: Source, container: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, lzma.LZMAError, pa.ArrowException) as error:
        cause = " ".join(str(error).split())
        raise MorphrayError(
            f"{source.url} is truncated, damaged or not {container} ({cause}): fetch it again or leave it out"
        ) from None


def unpacked(source: Source, file: StoredFile) -> Iterator[bytes]:
    with decoding(source, str(source.compression)):
        if source.compression in ("bz2", "xz"):
            start = bz2.BZ2Decompressor if source.compression == "bz2" else lzma.LZMADecompressor
            yield from _unpack_members(file, start)
        else:
            stream = pa.CompressedInputStream(file, source.compression) if source.compression else file
            yield from iter(partial(stream.read, CHUNK_BYTES), b"")


def _unpack_members(
    file: StoredFile, start: Callable[[], bz2.BZ2Decompressor | lzma.LZMADecompressor]
) -> Iterator[bytes]:
    """`bz2.open` and `lzma.open` take padding or damage at the start of a later member for the end.

    Arrow has no xz, and its bz2 fails on a member that ends without output.
    """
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


def text_chunks(source: Source, file: StoredFile, encoding: str) -> Iterator[bytes]:
    """Bytes that are wrong in the encoding come out as wrong UTF-8, so that only their document is lost."""
    chunks = _with_long_head(unpacked(source, file))
    stored = head = next(chunks)
    if encoding != "utf-8":
        if stored.startswith(codecs.BOM_UTF8):
            raise MorphrayError(f"{source.url} starts with UTF-8's byte order mark: leave out --encoding")
        chunks = _with_long_head(_transcoded(source, chain([stored], chunks), encoding))
        head = next(chunks)
    is_marked = stored.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if (is_marked and not encoding.startswith(("utf-16", "utf-32"))) or head.count(0, 0, 1024) > 256:
        raise MorphrayError(f"{source.url} is not {encoding} text: if it is UTF-16, give --encoding utf-16")
    chunk = head.removeprefix(codecs.BOM_UTF8)
    for following in chunks:
        if chunk.endswith(b"\r"):
            chunk, following = chunk[:-1], b"\r" + following
        yield _with_line_feeds(chunk)
        chunk = following
    yield _with_line_feeds(chunk)


def _with_long_head(chunks: Iterator[bytes]) -> Iterator[bytes]:
    head = b""
    while len(head) < 1024 and (chunk := next(chunks, None)) is not None:
        head += chunk
    yield head
    yield from chunks


def _with_line_feeds(chunk: bytes) -> bytes:
    return chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk


def _transcoded(source: Source, chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)(_KEEP_BAD_BYTES)
    try:
        for chunk in chunks:
            yield decoder.decode(chunk).encode(errors="surrogatepass")
        yield decoder.decode(b"", final=True).encode(errors="surrogatepass")
    except UnicodeError as error:  # UTF-16 and UTF-32 without a byte order mark
        raise MorphrayError(f"{source.url} is not {encoding} ({error}): check --encoding") from None


def _as_surrogates(error: UnicodeError) -> tuple[str, int]:
    """Like `surrogateescape`, which refuses the bytes below 128 that bad UTF-16 has."""
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(0xDC00 + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error(_KEEP_BAD_BYTES, _as_surrogates)
