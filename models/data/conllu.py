"""CoNLL-U, read so that it can be written back as it came."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import open_text

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
_ID = re.compile(r"[0-9]+([-.][0-9]+)?")


@dataclass(slots=True)
class ConlluSentence:
    """Comment lines, and rows of ten columns: words, multi-word tokens and empty nodes."""

    comments: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)

    @property
    def words(self) -> list[list[str]]:
        return [row for row in self.rows if row[ID].isdigit()]

    def tokens(self) -> Iterator[tuple[list[str], list[list[str]]]]:
        """Each surface token's row, with the rows of its words."""
        rows = (row for row in self.rows if "." not in row[ID])
        for row in rows:
            first, _, last = row[ID].partition("-")
            if last:
                yield row, [word for _, word in zip(range(int(first), int(last) + 1), rows, strict=False)]
            else:
                yield row, [row]

    def comment(self, key: str) -> str | None:
        """The value of the comment `# key = value`."""
        for line in self.comments:
            name, _, value = line[1:].partition("=")
            if name.strip() == key:
                return value.strip()
        return None

    def text(self) -> str:
        """The tokens, spaced as their MISC columns say."""
        spaced = (
            token[FORM] + ("" if "SpaceAfter=No" in token[MISC].split("|") else " ")
            for token, _ in self.tokens()
        )
        return "".join(spaced).rstrip(" ")

    def __str__(self) -> str:
        return "\n".join([*self.comments, *map("\t".join, self.rows)]) + "\n\n"


def parse(lines: Iterable[str], source: str, first_line: int = 1) -> Iterator[ConlluSentence]:
    """Yield each sentence as soon as its blank line is read. A block of comments alone has no rows."""
    sentence = ConlluSentence()
    for number, line in enumerate(lines, first_line):
        line = line.rstrip("\r\n")
        if not line.strip():
            if sentence.rows or sentence.comments:
                yield sentence
                sentence = ConlluSentence()
        elif line.startswith("#"):
            sentence.comments.append(line)
        else:
            row = line.split("\t")
            if len(row) != 10:
                raise MorphrayError(
                    f"{source}, line {number}: CoNLL-U has 10 tab-separated columns, but this has {len(row)}"
                )
            if not _ID.fullmatch(row[ID]) or not row[FORM]:
                raise MorphrayError(f"{source}, line {number}: a CoNLL-U row starts with a number and a form")
            sentence.rows.append(row)
    if sentence.rows or sentence.comments:
        yield sentence


def read(url: str) -> Iterator[ConlluSentence]:
    """The sentences of a local or remote file, unpacked according to its extension."""
    return (block for block in read_blocks(url) if block.words)


def read_blocks(url: str) -> Iterator[ConlluSentence]:
    """The same, with the blocks that have no words."""
    with open_text(url) as lines:
        yield from parse(lines, url)
