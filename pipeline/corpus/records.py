"""Cutting a text stream into records, the unparsed bytes of one document each.

Where a record ends depends on the content alone, never on the size of chunks or units.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from morphray.pipeline.corpus.options import MIB, ReadOptions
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
    chunks = text_chunks(source, file, options.encoding)
    return _split(chunks, _separator(source, options), options.max_document_bytes)


def starts_with_documents(source: Source, options: ReadOptions) -> bool:
    """Whether a record is within the limit. A huge file without separators is not read to its end."""
    limit = options.max_document_bytes
    with StoredFile(source) as file:
        chunks = islice(text_chunks(source, file, options.encoding), 256 + 2 * limit // MIB)
        return any(record.content for record in _split(chunks, _separator(source, options), limit))


def loose_sentences(record: Record) -> list[Record]:
    """The sentences of a CoNLL-U record, unless the file itself makes them one document."""
    if record.content is None or _NEWDOC.match(record.content):
        return []
    blocks = _split([record.content], _Separator(_BLOCK_END), len(record.content))
    return [Record(record.line + block.line - 1, block.content) for block in blocks]


def _separator(source: Source, options: ReadOptions) -> _Separator:
    if source.format == "conllu":
        return _ConlluSeparator(options.max_document_bytes)
    plain = {"block": _BLOCK_END, "line": _LINE_END, "file": _NEVER}[options.document]
    return _Separator({"jsonl": _LINE_END, "text": plain, "prevertical": _DOC_TAG}[source.format])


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
