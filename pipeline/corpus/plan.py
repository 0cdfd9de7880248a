from collections.abc import Sequence, Set
from typing import Self

from morphray.models.settings import Settings
from morphray.pipeline.corpus.options import ReadOptions
from morphray.pipeline.corpus.sources import Source


class Task(Settings):
    """What one reader reads: some small files, one large file, or a range of a Parquet file's row groups."""

    number: int
    """Its units are named `{number:07d}-...`, which is `prefix`."""
    sources: tuple[Source, ...]
    size: int
    """The stored bytes that it stands for: the sum of its units' sizes."""


class Plan(Settings):
    """The tasks in input order. It is only ever appended to."""

    tasks: tuple[Task, ...] = ()

    @property
    def sources(self) -> dict[str, Source]:
        """The planned files by URL, as they were when planned."""
        raise NotImplementedError

    def extended(self, sources: Sequence[Source], options: ReadOptions) -> Self:
        """Append tasks for the files that are new. Refuse a file that has changed."""
        raise NotImplementedError

    def pending(self, finished: Set[str]) -> list[Task]:
        """The tasks that have a unit whose name is not in `finished`. Nothing is read to tell."""
        raise NotImplementedError
