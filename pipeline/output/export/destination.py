"""Writing to standard output, or to a file that appears whole or not at all."""

import bz2
import gzip
import lzma
import os
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import Compression, compression_of
from morphray.pipeline.corpus.locations import Location, identity
from morphray.pipeline.job.output import OWN_NAMES

_PACKERS: dict[Compression | None, Callable[[BinaryIO], AbstractContextManager[Any]]] = {
    "gzip": lambda file: gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0),
    "bz2": partial(bz2.BZ2File, mode="wb"),
    "xz": partial(lzma.LZMAFile, mode="wb"),
    "zstd": lambda file: pa.CompressedOutputStream(file, "zstd"),
}


def write_stdout(chunks: Iterable[bytes]) -> None:
    """A reader that has had enough, like `head`, ends this quietly."""
    for chunk in chunks:
        try:
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again at exit
            if isinstance(error, BrokenPipeError):
                return
            raise MorphrayError(f"cannot write to standard output: {error.strerror}") from None


def refuse_inside(url: str, folder: str) -> None:
    """A file in an output folder must have a name that readers skip, and that is not the job's own."""
    whole = identity(Location.of(url).url)
    inside = whole.removeprefix(f"{identity(folder)}/")
    if (name := inside.partition("/")[0]) in OWN_NAMES:
        raise MorphrayError(f"{name} belongs to the job that wrote {folder}: choose another name")
    if inside != whole and not inside.startswith(("_", ".")):
        raise MorphrayError(
            f"readers of {folder} would take {inside} for a part: write it elsewhere, or call it _{inside}"
        )


def write_file(chunks: Iterable[bytes], url: str) -> None:
    """Compressed according to the extension."""
    if url.endswith("/"):
        raise MorphrayError(f"{url} names a folder: add the name of a file")
    location = Location.of(url)
    pack = _PACKERS.get(compression_of(location.path), nullcontext)
    try:
        with (
            _remote(location) if location.prefix else _local(Path(location.path)) as file,
            pack(file) as sink,
        ):
            for chunk in chunks:
                sink.write(chunk)
    except MorphrayError:
        raise
    except Exception as error:  # each storage client has exceptions of its own
        if not (location.prefix or isinstance(error, OSError)):
            raise
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise MorphrayError(f"cannot write {url}: {cause}") from None


@contextmanager
def _remote(location: Location) -> Iterator[BinaryIO]:
    with location.filesystem.transaction, location.filesystem.open(location.path, "wb") as file:
        yield file


@contextmanager
def _local(path: Path) -> Iterator[BinaryIO]:
    """fsspec's own draft lies in the temporary folder, from where it would be copied bit by bit."""
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".morphray-{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            yield file
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
