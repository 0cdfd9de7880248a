"""Which files each reader reads, and what their units are called."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple, Self

from morphray.models.base.settings import Settings
from morphray.pipeline.corpus.formats.tables import PARQUET, ParquetTable
from morphray.pipeline.corpus.options import MIB, ReadOptions
from morphray.pipeline.corpus.sources import SourceFile

SMALLEST_UNIT, LARGEST_UNIT = 2 * MIB, 64 * MIB
MOST_UNITS = 100_000
"""Units grow so that one run has no more than this many."""
UNITS_A_GROUP, FILES_A_GROUP = 16, 1000
UNITS_A_RANGE = 128
_PACKING = 3  # about how much compression shrinks text
_UNIT_NAME = re.compile(r"([0-9]+)-([0-9]+)-.*?(-end)?")


class RowGroups(NamedTuple):
    start: int
    stop: int
    first_row: int


class ReadTask(Settings):
    """What one reader reads: some small files, one large file, or a range of a Parquet file's row groups."""

    number: int
    sources: tuple[SourceFile, ...]
    labels: tuple[str, ...]
    """For each source, the shortest end of its path that is its alone. Ids are made from it."""
    size: int
    """The stored bytes that it stands for: the sum of its units' sizes."""
    unit_bytes: int
    row_groups: RowGroups | None = None

    @property
    def prefix(self) -> str:
        """How the names of its units start."""
        return f"{self.number:07d}-"

    def unit_name(self, index: int, label: str, position: int, is_last: bool) -> str:
        """The mark on the last tells that a task is finished without its files being read again."""
        stem = re.sub(r"[^A-Za-z0-9]+", "_", label)[-60:]
        return f"{self.prefix}{index:07d}-{stem}-{position}{'-end' if is_last else ''}"


class ReadPlan(Settings):
    """The tasks in input order. It is only ever appended to."""

    tasks: tuple[ReadTask, ...] = ()

    @property
    def sources(self) -> dict[str, SourceFile]:
        """The planned files by URL, as they were when planned."""
        return {source.url: source for task in self.tasks for source in task.sources}

    def extended(self, sources: Sequence[SourceFile], options: ReadOptions) -> Self:
        """Append tasks for the files that are new."""
        planned = self.sources
        new = [source for source in sources if source.url not in planned]
        labels = _labels([source.url for source in new], list(planned))
        fitting = sum(map(_unpacked_size, new)) // MOST_UNITS
        unit_bytes = options.unit_bytes or min(max(fitting, SMALLEST_UNIT), LARGEST_UNIT)
        tasks = list(self.tasks)
        for group in _groups(new, unit_bytes * UNITS_A_GROUP):
            for size, row_groups in _shares(group, unit_bytes * UNITS_A_RANGE):
                task = ReadTask(
                    number=len(tasks),
                    sources=group,
                    labels=tuple(labels[source.url] for source in group),
                    size=size,
                    unit_bytes=unit_bytes,
                    row_groups=row_groups,
                )
                tasks.append(task)
        return type(self)(tasks=tuple(tasks))

    def pending(self, finished: Set[str]) -> list[ReadTask]:
        """The tasks that have a unit whose name is not in `finished`. Nothing is read to tell."""
        indices: defaultdict[int, set[int]] = defaultdict(set)
        totals: dict[int, int] = {}
        for name in filter(None, map(_UNIT_NAME.fullmatch, finished)):
            indices[int(name[1])].add(int(name[2]))
            if name[3]:
                totals[int(name[1])] = int(name[2]) + 1
        return [task for task in self.tasks if totals.get(task.number) != len(indices[task.number])]


def _unpacked_size(source: SourceFile) -> int:
    return source.size * (_PACKING if source.compression or source.format == "parquet" else 1)


def _labels(urls: Sequence[str], earlier: Sequence[str]) -> dict[str, str]:
    labels: dict[str, str] = {}
    depth = 0
    while len(labels) < len(set(urls)):
        depth += 1
        ends = {url: "/".join(url.split("/")[-depth:]) for url in (*earlier, *urls)}
        counts = Counter(ends.values())
        labels = {url: ends[url] for url in urls if counts[ends[url]] == 1} | labels
    return labels


def _groups(sources: Sequence[SourceFile], most_bytes: int) -> Iterator[tuple[SourceFile, ...]]:
    group: list[SourceFile] = []
    size = 0
    for source in sources:
        size += _unpacked_size(source)
        if group and (size > most_bytes or len(group) == FILES_A_GROUP):
            yield tuple(group)
            group, size = [], _unpacked_size(source)
        group.append(source)
    if group:
        yield tuple(group)


def _shares(group: Sequence[SourceFile], range_bytes: int) -> Iterator[tuple[int, RowGroups | None]]:
    """A large Parquet file is shared out by row groups. Any other is one stream, whose lines count."""
    source = group[0]
    groups: list[tuple[int, int]] = []
    if source.format == "parquet" and not source.compression and _unpacked_size(source) > range_bytes:
        with PARQUET.open(source) as table:
            assert isinstance(table, ParquetTable)
            groups = table.row_groups()
    if not (total := sum(size for _, size in groups)):
        yield sum(source.size for source in group), None
        return
    start, first_row, rows, before, size = 0, 1, 0, 0, 0
    for stop, (group_rows, group_size) in enumerate(groups, 1):
        rows, size = rows + group_rows, size + group_size
        if size - before >= range_bytes or stop == len(groups):
            stored = source.size * size // total - source.size * before // total
            yield stored, RowGroups(start, stop, first_row)
            start, first_row, before = stop, rows + 1, size
