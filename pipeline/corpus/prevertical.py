"""Prevertical text: tags on lines of their own, with running text between. It is not XML."""

import html
import re
from typing import Any

from morphray.pipeline.corpus.documents import Document
from morphray.pipeline.corpus.rejects import BadDocumentError

_DOC = re.compile(r"<doc[\s>]")
_TAG = re.compile(r"""<[/?!]?[A-Za-z][\w:.-]*+(?:\s(?:"[^"]*+"|[^<>])*+)?/?>""")
_ATTRIBUTE = re.compile(r"""\s([\w:.-]++)=(?:"([^"]*+)"|'([^']*+)'|([^\s"']++))""")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});")
_IMPLIED = ("<p>", "</p>", "</doc>")


def parse_prevertical(content: str) -> Document | None:
    """The `<doc>` tag's attributes become columns; other tags go to `markup`, with their offsets."""
    lines = content.split("\n")
    fields: dict[str, Any] = {}
    markup: list[tuple[int, str]] = []
    head = lines[0].strip()
    if is_marked := _DOC.match(head):
        if not head.endswith(">") or head.endswith("</doc>"):
            raise BadDocumentError("malformed", "the <doc> tag does not fill a line of its own")
        inside = head[len("<doc") : -1].removesuffix("/")
        pairs = [(name, _unescape("".join(value))) for name, *value in _ATTRIBUTE.findall(inside)]
        fields = {name: value for name, value in pairs if name != "markup"}
        if len(fields) < len(pairs) or _ATTRIBUTE.sub("", inside).strip():
            markup.append((0, head))  # the columns do not tell all that it says
        del lines[0]

    paragraphs: list[str] = []
    offset = 0
    for line in lines:
        stripped = line.strip()
        if not stripped or stripped in _IMPLIED:
            continue
        if _TAG.fullmatch(stripped):
            markup.append((offset, stripped))
        else:
            paragraphs.append(_unescape(line))
            offset += len(paragraphs[-1]) + 1
    if not (is_marked or paragraphs):
        return None
    text = "\n".join(paragraphs)
    fields["markup"] = [{"offset": min(at, len(text)), "tag": tag} for at, tag in markup]
    return Document(text, None, fields)


def _unescape(text: str) -> str:
    """`html.unescape` alone would also change the `&copy=1` of a URL."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]) or entity[0], text)
