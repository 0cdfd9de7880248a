"""Files by path or URL, whose failures are reported in one line."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Literal, TextIO

import fsspec
import pyarrow as pa

from morphray.models.base.errors import MorphrayError

Compression = Literal["gzip", "bz2", "xz", "zstd"]
_COMPRESSIONS: dict[str, Compression] = {
    ".gz": "gzip",
    ".bz2": "bz2",
    ".xz": "xz",
    ".zst": "zstd",
    ".zstd": "zstd",
}


class SourceUnavailableError(MorphrayError):
    """Another try may succeed, if it was the storage that failed."""


def compression_of(url: str) -> Compression | None:
    return _COMPRESSIONS.get(PurePosixPath(url).suffix.lower())


@contextmanager
def reaching(url: str, verb: Literal["read", "write"] = "read") -> Iterator[None]:
    """Tell the storage's failures from the user's mistakes."""
    try:
        yield
    except MorphrayError:
        raise
    except FileNotFoundError:
        raise MorphrayError(f"cannot {verb} {url}: it does not exist") from None
    except Exception as error:  # each storage client has exceptions of its own
        cause = " ".join(str(error).split()) or type(error).__name__
        if isinstance(error, PermissionError):
            raise MorphrayError(f"no permission to {verb} {url}: {cause}") from None
        raise SourceUnavailableError(f"cannot {verb} {url}: {cause}") from error


@contextmanager
def open_text(url: str) -> Iterator[TextIO]:
    """UTF-8 with or without a byte order mark, unpacked according to the extension."""
    compression = compression_of(url)
    by_arrow = compression == "zstd"  # fsspec would need another package
    with reaching(url), fsspec.open(url, compression=None if by_arrow else compression, expand=False) as file:
        try:
            unpacked = io.BufferedReader(pa.CompressedInputStream(file, "zstd")) if by_arrow else file
            yield io.TextIOWrapper(unpacked, "utf-8-sig")
        except UnicodeDecodeError:
            raise MorphrayError(f"{url} is not UTF-8: convert it with iconv") from None
