"""Where an export may go."""

import os
import sys
from collections.abc import Iterable

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import write_file
from morphray.pipeline.corpus.locations import Location, identity
from morphray.pipeline.job.output import OWN_NAMES

__all__ = ["refuse_inside", "write_file", "write_stdout"]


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
