"""CSV and TSV, as spreadsheets and scripts save them. The header is the row that names the text column."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

from morphray.pipeline.corpus.formats.records import (
    ParsedDocument,
    RawRecord,
    TextFormat,
    decode,
    from_fields,
    lacks_text_column,
)
from morphray.pipeline.corpus.options import MIB, ReadOptions
from morphray.pipeline.corpus.rejects import BadDocumentError, BadFileError
from morphray.pipeline.corpus.sources import ChunkStream, TextContent

_NO_DELIMITER = "\x1f"
"""For a file of one column, whose commas need not be quoted."""
_DELIMITERS = ("\t", ",", ";", "|")
_MOST_TITLE_ROWS = 20
_NAMED_AS_TABLE = re.compile(r"\.(csv|tsv)(\.\w+)?$", re.IGNORECASE)

csv.field_size_limit(2**31 - 1)  # --max-document-bytes is the limit


@dataclass(frozen=True)
class _CsvHeader:
    cells: list[str]
    names: list[str]
    n_lines: int
    """With those above it."""
    delimiter: str
    is_padded: bool
    """A space follows each delimiter."""
    has_quoting: bool = True

    @property
    def may_lack_quoting(self) -> bool:
        """Scripts write TSV without any, so there a quote that makes no sense as quoting is text."""
        return self.delimiter in ("\t", _NO_DELIMITER)

    @cached_property
    def _open_line(self) -> re.Pattern[bytes]:
        delimiter = re.escape(self.delimiter.encode())
        quoted = rb'%b"(?:[^"]++|"")*+' % (b" *+" * self.is_padded)
        return re.compile(rb'(?:(?:%b"|[^"%b]*+)%b)*+%b' % (quoted, delimiter, delimiter, quoted))

    def ends_in_quotes(self, line: bytes) -> bool:
        return bool(self.has_quoting and line.count(b'"') % 2 and self._open_line.fullmatch(line))

    def is_whole_row(self, line: bytes) -> bool:
        """Whether the line has all the cells of a row if quotes are taken as text."""
        return line.count(self.delimiter.encode()) == len(self.cells) - 1

    def split(self, row: str) -> list[str]:
        if self.has_quoting:
            try:
                [cells] = csv.reader(
                    [row], delimiter=self.delimiter, skipinitialspace=self.is_padded, strict=True
                )
                return cells
            except csv.Error:
                if "\n" in row or not self.may_lack_quoting:
                    raise
        return row.split(self.delimiter)


def _cut(content: TextContent) -> Iterator[RawRecord]:
    if not content.head.strip():
        return
    header = _find_header(content)
    if header is None:
        raise _no_header(content)
    if re.search("[\udc80-\udcff]", "".join(header.names)):
        detail = f"has a header that is not {content.source.encoding}: name the encoding with --encoding"
        raise content.source.error("wrong-encoding", detail)
    limit = content.options.max_document_bytes
    stream = io.BufferedReader(ChunkStream(chain(content.text(), [b"\n"])), MIB)
    for _ in range(header.n_lines):
        stream.readline()
    unread: deque[bytes] = deque()

    def next_line() -> bytes:
        """Or the next piece of a line that is over the limit."""
        return unread.popleft() if unread else stream.readline(limit + 1)

    number = header.n_lines + 1
    while line := next_line():
        lines, size, n_lines = [line], len(line), int(line.endswith(b"\n"))
        is_quoted = is_open = header.ends_in_quotes(line)
        while (is_open or not line.endswith(b"\n")) and (line := next_line()):
            size, n_lines = size + len(line), n_lines + line.endswith(b"\n")
            if size - len(line) <= limit:
                lines.append(line)
            if n_lines == 2 and header.delimiter == "\t" and all(map(header.is_whole_row, lines)):
                break
            is_open ^= is_quoted and line.count(b'"') % 2 == 1
        if is_open and not line and (not header.may_lack_quoting or size > limit):
            raise content.source.damaged("CSV", f"the quote in line {number} is never closed")
        if size <= limit + 1 and len(lines) > 1 and (is_open or not _is_row(b"".join(lines), header)):
            unread.extendleft(reversed(lines[1:]))  # a stray quote costs no line but its own
            lines, size, n_lines = lines[:1], len(lines[0]), 1
        if size > 1:
            yield RawRecord(number, b"".join(lines)[:-1] if size <= limit + 1 else None, size - 1, header)
        number += n_lines


def _is_row(lines: bytes, header: _CsvHeader) -> bool:
    try:
        return not any(header.split(lines.decode("latin-1"))[len(header.cells) :])
    except csv.Error:
        return False


def _parse(content: bytes, record: RawRecord, options: ReadOptions) -> ParsedDocument | None:
    """Cells stay strings, and an empty one is null. Empty rows and repeats of the header are no documents."""
    header: _CsvHeader = record.context
    try:
        cells = header.split(decode(content))
    except csv.Error as error:
        raise BadDocumentError("malformed", f"the row has a stray quote: {error}") from None
    if not "".join(cells).strip() or (cells == header.cells and len(cells) > 1):
        return None
    if any(cell.strip() for cell in cells[len(header.cells) :]):
        raise BadDocumentError(
            "malformed", f"the row has {len(cells)} cells, and the header {len(header.cells)}"
        )
    fields = {
        name: cell if cell or name == options.text_column else None
        for name, title, cell in zip(header.names, header.cells, cells, strict=False)
        if cell or title.strip()
    }
    return from_fields(fields, options)


def _find_header(content: TextContent) -> _CsvHeader | None:
    """Rows above the header, such as a title or Excel's `sep=;`, must have fewer cells filled than it has."""
    options = content.options
    found = []
    for delimiter in _DELIMITERS:
        most_filled = 0
        for n_lines, cells in _first_rows(content, delimiter):
            n_filled = sum(bool(cell.strip()) for cell in cells)
            names = _names(cells, options)
            if options.text_column in names and n_filled > most_filled:
                is_padded = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])
                found.append(
                    _CsvHeader(cells, names, n_lines, delimiter if cells[1:] else _NO_DELIMITER, is_padded)
                )
                break
            if not cells or not cells[0].lower().startswith(("sep=", "#")):
                most_filled = max(most_filled, n_filled)
    header = max(found, key=lambda header: (-header.n_lines, len(header.cells)), default=None)
    if header and header.may_lack_quoting:
        rows = list(filter(None, content.head.split(b"\n")[header.n_lines :]))
        cells_with_quotes = (c for row in rows for c in row.split(header.delimiter.encode()) if b'"' in c)
        has_bare_quote = any(not cell.lstrip().startswith(b'"') for cell in cells_with_quotes)
        if has_bare_quote and all(map(header.is_whole_row, rows)) and len(header.cells) > 1:
            return replace(header, has_quoting=False)
    return header


def _first_rows(content: TextContent, delimiter: str) -> list[tuple[int, list[str]]]:
    """Each with the number of the line on which it ends."""
    rows = csv.reader(io.StringIO(content.head.decode(errors="surrogateescape")), delimiter=delimiter)
    return [(rows.line_num, cells) for cells in islice(rows, _MOST_TITLE_ROWS + 1)]


def _names(cells: list[str], options: ReadOptions) -> list[str]:
    """A name for each column. Those of the text and the id are found whatever their case."""
    titles = [cell.strip().strip('"') for cell in cells]
    wanted = {
        name.lower(): name for name in (options.id_column or "id", options.text_column) if name not in titles
    }
    names: dict[str, None] = {}
    for number, title in enumerate(titles, 1):
        name = wanted.pop(title.lower(), title) or f"column_{number}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


def _widest_rows(content: TextContent) -> list[list[str]]:
    """The first rows, cut at the delimiter that gives the first of them the most cells."""
    readings = ([cells for _, cells in _first_rows(content, delimiter) if cells] for delimiter in _DELIMITERS)
    return max(readings, key=lambda rows: len(rows[0]) if rows else 0)


def _no_header(content: TextContent) -> BadFileError:
    """A small file may be a sidecar, but a large one is surely meant."""
    titles = (cell.strip() for cells in _widest_rows(content)[:1] for cell in cells)
    detail = lacks_text_column(content.options, filter(None, titles))
    return content.source.error("no-documents" if content.source.size <= MIB else "wrong-option", detail)


def _is_evident(content: TextContent) -> bool:
    """Excel saves tab-separated files as `.txt`."""
    if _NAMED_AS_TABLE.search(content.source.url):
        widths = {len(cells) for cells in _widest_rows(content)}
        if len(widths) == 1 and min(widths) > 1:
            return True
    if content.options.text_column.lower().encode() not in content.head[:4096].lower():
        return False
    header = _find_header(content)
    if header is None or len(header.cells) == 1 or header.is_padded:  # prose has a space after each comma
        return False
    rows = [
        cells for line, cells in _first_rows(content, header.delimiter) if cells and line > header.n_lines
    ]
    return sum(len(cells) == len(header.cells) for cells in rows) > len(rows) / 2


CSV = TextFormat(("csv",), _cut, _parse, _is_evident)
TSV = TextFormat(("tsv", "tab"), _cut, _parse)
