"""Prevertical text, which has running lines between tags, and vertical text, which has a token on each line.

Neither is XML: bare ampersands, stray tags and unclosed ones are normal, so both are read by line.
"""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pyarrow as pa

from morphray.pipeline.corpus.formats.records import (
    BLOCK_END,
    RUN_BYTES,
    ParsedDocument,
    RawRecord,
    RecordSeparator,
    TextFormat,
    Token,
    decode,
    first_lines,
    split,
)
from morphray.pipeline.corpus.options import ReadOptions
from morphray.pipeline.corpus.rejects import BadDocumentError
from morphray.pipeline.corpus.sources import TextContent

MARKUP = "markup"
"""The column of a document's tags, in order, each with its offset into the text."""
TOKEN_COLUMNS = "token_columns"
"""The column of what followed the form on each token's line."""
_MARKUP_TYPE = pa.list_(pa.struct([("offset", pa.int64()), ("tag", pa.string())]))

TAG = re.compile(r"""<(/?)([A-Za-z][\w:.-]*+)(\s(?:"[^"]*+"|[^<>])*+)?/?>|<[?!][^<>]*+>""")
"""Its groups are the slash of an end tag, the name and the attributes. A comment has none of them."""
_INLINE_TAG = re.compile(
    r"""(</?[A-Za-z][\w:-]*+(?:\s++[\w:.-]++=(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++))*+\s*+/?>|<!--[^<>]*+>)"""
)
"""Stricter, since `a <b and c> d` and `<name@host>` are text."""
_BLOCK_TAG = re.compile(r"</?(?:p|br|hr|div|li|t[dhr]|h[1-6]|head|title|blockquote)[\s/>]", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\s([\w:.-]++)=(?:"([^"]*+)"|'([^']*+)'|([^\s"']++))""")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});")
_OPENING = re.compile(rb"\s*+(?:<[^<>\n]++>\s*+){0,3}<doc[\s>]")
_FINAL_MARKS = (".", "!", "?", "…", "...")


def tag_attributes(inside: str) -> list[tuple[str, str]]:
    """Of what stands between a tag's name and its `>`."""
    return [
        (name, _unescape("".join(value))) for name, *value in _ATTRIBUTE.findall(inside.removesuffix("/"))
    ]


def _cut_documents(content: TextContent) -> Iterator[RawRecord]:
    """Each record's context is the name of the documents' element, which CWB calls `text`."""
    element = _document_element(content) or "doc"
    ends = rb"\n(?:[ \t]*+</NAME>[ \t]*+\n|(?=(?:\xef\xbb\xbf)?[ \t]*+<NAME[\s>]))"
    separator = RecordSeparator(re.compile(ends.replace(b"NAME", element.encode())))
    return split(content.text(), separator, content.options.max_document_bytes, element)


def _cut_vertical(content: TextContent) -> Iterator[RawRecord]:
    lines = [line for line in _first_lines(content) if not _is_tag(line)]
    if sum(line.partition("\t")[0].count(" ") > 1 for line in lines) > len(lines) / 2:
        detail = (
            "has running text, not a token on each line: end its name in .prevert, and leave out --format"
        )
        raise content.source.error("wrong-format", detail)
    if _document_element(content):
        return _cut_documents(content)
    ends = (rb"\n</p>(\n)", rb"\n</s>(\n)", BLOCK_END.pattern, rb"\n\.(?:\t.*+)?(\n)")
    end = next((end for end in ends if re.search(end, content.head.strip())), rb"\n")
    limit = content.options.max_document_bytes
    return split(content.text(), RecordSeparator(re.compile(end), min(RUN_BYTES, limit // 2)), limit, "doc")


def _document_element(content: TextContent) -> str | None:
    starts = (
        name for name in ("doc", "text") if re.search(rb"(?m)^[ \t]*+<%b[ >]" % name.encode(), content.head)
    )
    return next(starts, None)


class _DocumentBuilder:
    """Joins pieces of text, and notes where the tags between them lie."""

    def __init__(self, lines: list[str], element: str) -> None:
        """Takes the document's own tag, whose attributes become columns, off the lines."""
        self.fields: dict[str, Any] = {}
        self.gap = ""
        """What is to stand before the next piece."""
        self._pieces: list[str] = []
        self._length = 0
        self._hard_breaks: list[int] = []  # into the pieces
        self._markup: list[dict[str, Any]] = []
        self.pending_tags: list[str] = []
        head = lines[0].strip()
        self._is_marked = bool(re.match(rf"<{element}[\s>]", head))
        if self._is_marked:
            if not head.endswith(">") or head.endswith(f"</{element}>"):
                raise BadDocumentError("malformed", f"the <{element}> tag does not fill a line of its own")
            inside = head[len(element) + 1 : -1]
            pairs = tag_attributes(inside)
            self.fields = {name: value for name, value in pairs if name not in (MARKUP, TOKEN_COLUMNS)}
            if len(self.fields) < len(pairs) or _ATTRIBUTE.sub("", inside).strip(" /"):
                self.pending_tags.append(head)  # the columns do not tell all that it says
            del lines[0]

    def add(self, text: str) -> int:
        """Returns where it starts."""
        gap = self.gap if self._pieces else ""
        start = self._length + len(gap)
        if self.pending_tags:
            if gap == "\n" and any(map(_BLOCK_TAG.match, self.pending_tags)):
                self._hard_breaks.append(len(self._pieces))
            self._place_tags(start)
        self._pieces += (gap, text)
        self._length = start + len(text)
        return start

    def finish(self, tokens: list[list[Token]] | None = None) -> ParsedDocument | None:
        """None for tags that stand alone outside the documents, such as `<corpus>`."""
        if not (self._is_marked or self._pieces):
            return None
        self._place_tags(self._length)
        text, paragraphed = "".join(self._pieces), None
        if self._hard_breaks and tokens is None:
            for index in self._hard_breaks:
                self._pieces[index] = "\f"
            paragraphed = "".join(self._pieces)
        return ParsedDocument(text, self.fields | {MARKUP: self._markup}, tokens, paragraphed)

    def _place_tags(self, start: int) -> None:
        """End tags stay with the text before them, and the others go with the text that follows."""
        offset = self._length
        for tag in self.pending_tags:
            offset = offset if tag.startswith("</") else start
            self._markup.append({"offset": offset, "tag": tag})
        self.pending_tags.clear()


def _parse_prevertical(content: bytes, record: RawRecord, options: ReadOptions) -> ParsedDocument | None:
    lines = decode(content).split("\n")
    builder = _DocumentBuilder(lines, record.context)
    if content.count(b"\t") > len(lines) / 2 and _has_tokens([line.strip() for line in lines]):
        return _parse_vertical(content, record, options)
    for line in lines:
        builder.gap = "\n"
        if _is_tag(line.strip()):
            builder.pending_tags.append(line.strip())
            continue
        for index, piece in enumerate(_INLINE_TAG.split(line)):
            if index % 2:
                builder.pending_tags.append(piece)
                builder.gap = "\n" if _BLOCK_TAG.match(piece) else builder.gap
            elif piece.strip() or (piece and not builder.gap):
                builder.add(_unescape(piece))
                builder.gap = ""
    return builder.finish()


def _parse_vertical(content: bytes, record: RawRecord, options: ReadOptions) -> ParsedDocument | None:
    """Without `<s>` tags, a sentence ends at a blank line, or else after a full stop or the like."""
    lines = decode(content).split("\n")
    builder = _DocumentBuilder(lines, record.context)
    has_sentence_tags = bool(re.search(rb"(?m)^[ \t]*+<s[ >]", content))
    ends_at_marks = not (has_sentence_tags or BLOCK_END.search(content))
    sentences: list[list[Token]] = []
    columns: list[str] = []
    is_over, follows_mark = True, False
    for line in lines:
        stripped = line.strip()
        if not stripped:
            is_over |= not has_sentence_tags
        elif stripped[0] == "<" and (tag := _is_tag(stripped)):
            if tag[2] == "g":
                builder.gap = builder.gap.strip(" ")
                continue
            builder.pending_tags.append(stripped)
            is_over |= tag[2] in ("s", "p")
            builder.gap = "\n" if tag[2] == "p" else builder.gap
        else:
            form, _, rest = line.partition("\t")
            if not (form := _unescape(form).strip()):
                raise BadDocumentError(
                    "malformed", f"the line {line[:40]!r} has no token before its first tab"
                )
            if is_over or (follows_mark and builder.gap and form not in _FINAL_MARKS):
                sentences.append([])
                is_over = follows_mark = False
            follows_mark |= ends_at_marks and form in _FINAL_MARKS
            start = builder.add(form)
            builder.gap = " "
            sentences[-1].append((form, start, start + len(form)))
            columns.append(rest)
    builder.fields[TOKEN_COLUMNS] = columns if any(columns) else None
    return builder.finish(sentences)


def _is_tag(line: str) -> re.Match[str] | None:
    """A token's line may start with `<` and end with `>` too."""
    return TAG.fullmatch(line) if "\t" not in line or '="' in line else None


def _has_tokens(lines: list[str]) -> bool:
    """Whether lines of one word each are tokens, and not short paragraphs or a word list."""
    forms = [None if _is_tag(line) else line.partition("\t")[0] for line in lines if line]
    words = [form for form in forms if form is not None]
    if not words or sum(" " in word for word in words) > len(words) / 5:
        return False
    n_tagged = sum(0 < line.count("\t") >= line.count(" ") for line in lines)
    return (
        any(line in ("<g/>", "<s>") or line.startswith("<s ") for line in lines)
        or any(before and form in (".", ",", "!", "?") for before, form in pairwise(forms))
        or (len(words) < len(forms) and n_tagged > len(words) / 2)
    )


def _first_lines(content: TextContent) -> list[str]:
    return [line.decode(errors="replace") for line in first_lines(content, 200)]


def _unescape(text: str) -> str:
    """`html.unescape` alone would also change the `&copy=1` of a URL."""
    if "&" not in text:
        return text
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]) or entity[0], text)


PREVERTICAL = TextFormat(
    ("prevert", "prevertical"),
    _cut_documents,
    _parse_prevertical,
    lambda content: bool(_OPENING.match(content.head)),
    {MARKUP: _MARKUP_TYPE},
)
VERTICAL = TextFormat(
    ("vert", "vrt", "vertical"),
    _cut_vertical,
    _parse_vertical,
    lambda content: _has_tokens(_first_lines(content)),
    {MARKUP: _MARKUP_TYPE, TOKEN_COLUMNS: pa.list_(pa.string())},
)
