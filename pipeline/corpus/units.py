from collections.abc import Iterator, Set
from typing import NamedTuple

from morphray.pipeline.corpus.options import ReadOptions
from morphray.pipeline.corpus.plan import Task


class Unit(NamedTuple):
    name: str
    """Safe as a file name, without dots, and in input order when sorted. It starts with `Task.prefix`."""
    size: int
    """The stored bytes that it stands for, to show progress by."""
    payload: bytes


def read_units(task: Task, options: ReadOptions, finished: Set[str] = frozenset()) -> Iterator[Unit]:
    """The task's units that are not finished, in bounded memory.

    A task has at least one unit, which may hold no document and must still be recorded as finished.
    """
    raise NotImplementedError
