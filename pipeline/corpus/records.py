"""Cutting a text stream into records, the unparsed bytes of one document each.

Where a record ends depends on the content alone, never on the size of chunks or units.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from morphray.pipeline.corpus.options import ReadOptions
from morphray.pipeline.corpus.sources import Source, StoredFile
from morphray.pipeline.corpus.streams import text_chunks

_BLANK_LINES = re.compile(rb"(?:[ \t]*+\n)*+")
_LINE_END = re.compile(rb"\n")
_BLOCK_END = re.compile(rb"\n[ \t]*+\n")
_NEVER = re.compile(rb"\A(?!)")
_DOC_TAG = re.compile(rb"\n(?:[ \t]*+</doc>[ \t]*+\n|(?=(?:\xef\xbb\xbf)?[ \t]*+<doc[\s>]))")
_NEWDOC = re.compile(rb"(?:#[^\n]*+\n)*?#[ \t]*+newdoc\s")
_BEFORE_NEWDOC = re.compile(rb"\n[ \t]*+\n(?=%b)" % _NEWDOC.pattern)
_LONGEST_SEPARATOR = 4096
CONLLU_RUN_BYTES = 1 << 16


class Record(NamedTuple):
    line: int
    content: bytes | None
    """None if it is over the size limit."""


class _Separator:
    def __init__(self, pattern: re.Pattern[bytes]) -> None:
        self.pattern = pattern

    def find(self, buffer: bytes, start: int) -> re.Match[bytes] | None:
        return self.pattern.search(buffer, start)


class _ConlluSeparator(_Separator):
    """Taggers put one `# newdoc` above a whole corpus, so even a marked document is cut before the limit."""

    def __init__(self, limit: int) -> None:
        super().__init__(_BLOCK_END)
        self._longest = limit // 2

    def find(self, buffer: bytes, start: int) -> re.Match[bytes] | None:
        length = self._longest if _NEWDOC.match(buffer, start) else min(CONLLU_RUN_BYTES, self._longest)
        cut = _BLOCK_END.search(buffer, start + length)
        return _BEFORE_NEWDOC.search(buffer, start, cut.end() if cut else len(buffer)) or cut


def read_records(source: Source, file: StoredFile, options: ReadOptions) -> Iterator[Record]:
    limit = options.max_document_bytes
    plain = {"block": _BLOCK_END, "line": _LINE_END, "file": _NEVER}[options.document]
    patterns = {"jsonl": _LINE_END, "text": plain, "prevertical": _DOC_TAG}
    separator = _ConlluSeparator(limit) if source.format == "conllu" else _Separator(patterns[source.format])
    return _split(text_chunks(source, file, options.encoding), separator, limit)


def _split(chunks: Iterable[bytes], separator: _Separator, limit: int) -> Iterator[Record]:
    buffer, line = b"", 1
    dropping = False  # the buffer starts inside a record that is over the limit
    for chunk in chain(chunks, [b"\n"]):
        buffer += chunk
        start = 0
        if dropping and (end := separator.pattern.search(buffer)):
            dropping, start = False, end.end()
            line += buffer.count(b"\n", 0, start)
        while not dropping:
            if buffer[start : start + 1] in b" \t\n" and (blank := _BLANK_LINES.match(buffer, start)):
                line += buffer.count(b"\n", start, blank.end())
                start = blank.end()
            if not (end := separator.find(buffer, start)):
                break
            yield _record(line, buffer[start : end.start()], limit)
            line += buffer.count(b"\n", start, end.end())
            start = end.end()
        if not dropping and len(buffer) - start > limit + _LONGEST_SEPARATOR:
            dropping = True
            yield Record(line, None)
        if dropping:
            tail = max(len(buffer) - _LONGEST_SEPARATOR, start)
            line += buffer.count(b"\n", start, tail)
            start = tail
        buffer = buffer[start:]
    if buffer and not dropping:
        yield _record(line, buffer, limit)


def _record(line: int, content: bytes, limit: int) -> Record:
    content = content.rstrip(b"\n")
    return Record(line, content if len(content) <= limit else None)
