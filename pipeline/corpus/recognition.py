"""Knowing a file by its content, wherever it lies and however it is compressed.

A file that is listed as it was planned is not opened. Any other gets a glance at its start. Only files that
start alike are read to their ends, and only that, or the store's own checksum, shows two to be the same.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from typing import NamedTuple, TypeVar

from morphray.pipeline.corpus.digests import ContentDigest, digest_documents, digest_head
from morphray.pipeline.corpus.formats import TABLE_FORMATS, read_file
from morphray.pipeline.corpus.formats.records import RawRecord
from morphray.pipeline.corpus.formats.tables import RowRange
from morphray.pipeline.corpus.layout import footer_columns
from morphray.pipeline.corpus.options import ReadOptions
from morphray.pipeline.corpus.plan import PlannedFile
from morphray.pipeline.corpus.rejects import PASSING_FAULTS, BadFileError
from morphray.pipeline.corpus.sources import HEAD_BYTES, BadFile, SourceFile

T = TypeVar("T")
R = TypeVar("R")
_N_THREADS = 32
_FILES_AT_ONCE = 10_000
_MANY_BYTES = 10**9
_CHECKSUM = re.compile(r"(s3a?|hf) [0-9a-f]{32,}(-[0-9]+)?")
"""These stores' versions follow from the content. A web server's ETag may be only a time and a size."""
_log = logging.getLogger(__name__)


@dataclass(eq=False)
class TrackedFile:
    """A planned or new file, what has been read of it, and where it lies now."""

    planned: PlannedFile
    digests: Mapping[RowRange, ContentDigest | None] = field(default_factory=dict)
    """The furthest that a finished unit reaches, for the rows of each of its tasks."""
    places: list[SourceFile] = field(default_factory=list)

    @property
    def is_read(self) -> bool:
        return bool(self.digests) and all(digest and digest.is_final for digest in self.digests.values())

    @property
    def has_results(self) -> bool:
        return any(digest and digest.n_documents for digest in self.digests.values())

    @property
    def located(self) -> PlannedFile:
        """With the places at which it was found. It stays at its own if it can, and is read as before."""
        if not self.places:
            return self.planned
        own = self.planned.source
        first, *others = sorted(self.places, key=lambda source: (source.url != own.url, source.url))
        copies = {copy.url: copy for copy in (*self.planned.copies, *others) if copy.url != first.url}
        places = {"source": _read_as(own, first), "copies": tuple(copies.values())}
        return self.planned.model_copy(update=places)


class RecognisedFiles(NamedTuple):
    new: list[TrackedFile]
    bad: list[BadFile]
    repartitioned: list[TrackedFile]
    """Planned files whose content has turned up among the new, but with other values in its Hive columns."""


def recognise(
    strangers: Sequence[SourceFile],
    tracked: Iterable[TrackedFile],
    options: ReadOptions,
    own_options: ReadOptions | None,
) -> RecognisedFiles:
    """Add each stranger to the places of the file that has its content, and tell which are new or bad.

    `options` are the output's, and `own_options` any others that new files are to be read with.
    """
    by_head: defaultdict[str, list[tuple[PlannedFile, BadFileError | None]]] = defaultdict(list)
    glances = in_parallel(partial(_glance, options=own_options or options), strangers)
    for source, (head, error) in zip(strangers, glances, strict=True):
        by_head[head].append((PlannedFile.at(source, head, own_options), error))
    suspects: defaultdict[str, list[TrackedFile]] = defaultdict(list)
    for file in tracked:
        suspects[file.planned.head].append(file)

    alike = [head for head, group in by_head.items() if head and len(group) + len(suspects[head]) > 1]
    sources = [planned.source for head in alike for planned, _ in by_head[head]]
    if sum(source.size for source in sources) > _MANY_BYTES:
        _log.warning(
            "Comparing %d files with others that begin alike, so that none is done twice", len(sources)
        )

    found = RecognisedFiles([], [], [])

    def sort_out(head: str) -> None:
        matcher = _ContentMatcher(suspects.get(head, []), options, found)
        own_urls = {file.planned.source.url for file in suspects.get(head, [])}
        for planned, error in sorted(by_head[head], key=lambda pair: pair[0].source.url not in own_urls):
            if head:
                matcher.add(planned, error)
            elif error:
                found.bad.append(BadFile.of(planned.source, error))

    in_parallel(sort_out, alike)
    for head in by_head.keys() - set(alike):
        sort_out(head)
    found.new.sort(key=lambda file: file.planned.source.url)
    return found


def reads_otherwise(planned: PlannedFile, source: SourceFile, options: ReadOptions) -> bool:
    """Whether an encoding or a format that is now named for a file suits it, and changes its documents."""
    own, options = planned.source, planned.options or options
    is_named = source.is_format_given and source.format != own.format
    if not (is_named or source.encoding not in ("utf-8", own.encoding)):
        return False
    try:
        return digest_documents(source, options, RowRange()) != digest_documents(own, options, RowRange())
    except BadFileError:
        return False


def in_parallel(call: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """For calls that wait on storage."""
    results: list[R] = []
    with ThreadPoolExecutor(_N_THREADS) as pool:
        for start in range(0, len(items), _FILES_AT_ONCE):
            results += pool.map(call, items[start : start + _FILES_AT_ONCE])
    return results


def _glance(source: SourceFile, options: ReadOptions) -> tuple[str, BadFileError | None]:
    """The file's head, unless it cannot be read at all, and any fault that shows at its start."""
    head, size = "", 0
    try:
        head = digest_head(source, options)
        if source.format in TABLE_FORMATS:
            footer_columns(source, options)
        else:
            for _, record, _ in islice(read_file(source, options, is_glance=True), 1000):
                assert isinstance(record, RawRecord)
                if (size := size + record.size) > HEAD_BYTES // 2:
                    break
    except BadFileError as error:
        return head, error.with_traceback(None)
    return head, None


def _read_as(model: SourceFile, source: SourceFile) -> SourceFile:
    """A text file keeps its format and encoding, whatever its new name or a later command says."""
    kept = () if model.format in TABLE_FORMATS else ("format", "is_format_given", "encoding")
    return source.model_copy(update={name: getattr(model, name) for name in kept})


class _DigestMethod(NamedTuple):
    """How a file was read. Another must be read in the same way to be compared with it."""

    model: SourceFile
    options: ReadOptions
    ranges: tuple[RowRange, ...]

    def digest(self, source: SourceFile) -> tuple[str, ...]:
        return tuple(
            digest_documents(_read_as(self.model, source), self.options, rows) for rows in self.ranges
        )


class _ContentMatcher:
    """Sorts out the files of one head. Each is read once for each method, however many others there are."""

    def __init__(self, planned: Iterable[TrackedFile], options: ReadOptions, found: RecognisedFiles) -> None:
        self._options, self._found = options, found
        self._digest = cache(_DigestMethod.digest)
        self._methods: dict[_DigestMethod, None] = {}
        self._twins: defaultdict[Hashable, dict[Hashable, TrackedFile]] = defaultdict(dict)
        """By content, and then by Hive columns."""
        self._unread: list[TrackedFile] = []
        self._lost: dict[TrackedFile, None] = {}
        """Unfinished, and no longer where they were. Only what has been read of them can be compared."""
        self._reported: set[int] = set()
        for file in planned:
            self._index(_checksum(file.planned.source), file)
            if file.is_read:
                method = self._method(file, tuple(file.digests))
                self._methods[method] = None
                self._index((method, tuple(d.sha256 for d in file.digests.values() if d)), file)
            elif file.places:
                self._unread.append(file)
            else:
                self._lost[file] = None

    def add(self, stranger: PlannedFile, error: BadFileError | None) -> None:
        source = stranger.source

        @cache
        def digest(method: _DigestMethod) -> tuple[str, ...] | None:
            nonlocal error
            try:
                return self._digest(method, source)
            except BadFileError as met:
                is_own = _read_as(method.model, source).format == source.format
                error = met if is_own and met.fault in ("damaged", *PASSING_FAULTS) else error
                return None

        rivals: dict[Hashable, TrackedFile] = {}
        for key in self._keys(source, digest):
            rivals = self._twins.get(key) or rivals
            if twin := rivals.get(_partition(stranger)):
                break
        else:
            twin = next(iter(rivals.values()), None)
            twin = twin if twin and _agree(twin.planned, stranger) else self._resumed(stranger, digest)
        if twin:
            twin.places.append(source)
            if twin not in self._lost:
                return
            del self._lost[twin]
        elif error:
            self._found.bad.append(BadFile.of(source, error))
            return
        else:
            twin = TrackedFile(stranger, places=[source])
            self._found.new.append(twin)
            if id(rivals) not in self._reported and rivals:
                self._reported.add(id(rivals))
                self._found.repartitioned.extend(file for file in rivals.values() if file.planned.label)
        self._index(_checksum(source), twin)
        self._unread.append(twin)

    def _keys(self, source: SourceFile, digest: Callable[[_DigestMethod], Hashable]) -> Iterator[Hashable]:
        """The cheapest first."""
        yield _checksum(source)
        while self._unread:
            file = self._unread.pop()
            method = self._method(file, (RowRange(),))
            try:
                self._index((method, self._digest(method, file.places[0])), file)
                self._methods[method] = None
            except BadFileError as error:  # its reader will meet the fault, unless it passes
                if error.fault in PASSING_FAULTS:
                    raise
        yield from ((method, digest(method)) for method in self._methods)

    def _resumed(
        self, stranger: PlannedFile, digest: Callable[[_DigestMethod], Hashable]
    ) -> TrackedFile | None:
        """A lost file whose finished units are what the stranger would give, so that it can go on."""
        for file in self._lost:
            read = {
                rows if known.is_final else RowRange(rows.start, rows.start + known.n_documents): known.sha256
                for rows, known in file.digests.items()
                if known
            }
            if _agree(file.planned, stranger) and digest(self._method(file, tuple(read))) == (
                *read.values(),
            ):
                return file
        return None

    def _method(self, file: TrackedFile, ranges: tuple[RowRange, ...]) -> _DigestMethod:
        model = _read_as(file.planned.source, SourceFile(url="", size=0, version="", format="parquet"))
        return _DigestMethod(model, file.planned.options or self._options, ranges)

    def _index(self, key: Hashable, file: TrackedFile) -> None:
        if key:
            self._twins[key].setdefault(_partition(file.planned), file)


def _checksum(source: SourceFile) -> Hashable:
    stamp = f"{source.url.partition('://')[0]} {source.version}"
    return (stamp, source.size) if _CHECKSUM.fullmatch(stamp) else None


def _partition(file: PlannedFile) -> Hashable:
    return frozenset(file.partition.items())


def _agree(first: PlannedFile, second: PlannedFile) -> bool:
    """Equal files under `year=2020` and `year=2021` hold different documents; a copy outside does not."""
    return all(second.partition.get(key, value) == value for key, value in first.partition.items())
