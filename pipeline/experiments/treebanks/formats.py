"""The two formats of Tartu's corpora. In both, a tag is a part of speech and a list of attributes."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from morphray.models.base.errors import MorphrayError

Format = Literal["cg", "md"]

_COHORT = re.compile(r'"<(.+)>"\s*')
_READING = re.compile(r'\s+"(.+?)" (.*)')
_PART_OF_SPEECH = re.compile(r"[A-KM-Z]")  # L starts an ending
_MD_WORD = re.compile(r"(\S.*?)(?: {4}|\t)(.+?)(?:\+\w*)? +//_([A-Z])_([^/]*)//.*")


class TreebankReading(NamedTuple):
    root: str
    pos: str
    """Empty if the corpus has left it out."""
    attributes: list[str]


class TreebankToken(NamedTuple):
    form: str
    readings: list[TreebankReading]


def read_cg(lines: Iterable[str], source: str) -> Iterator[list[TreebankToken]]:
    """Constraint-grammar cohorts: `"<koerad>"`, and under it `"koer" Ld S com pl nom @SUBJ #1->2`."""
    sentence: list[TreebankToken] = []
    for token in _cohorts(lines, source):
        if token.readings or token.form not in ("s", "/s"):
            sentence.append(token)
        elif sentence:
            yield sentence
            sentence = []
    if sentence:
        yield sentence


def _cohorts(lines: Iterable[str], source: str) -> Iterator[TreebankToken]:
    token = None
    for number, line in enumerate(lines, 1):
        if cohort := _COHORT.fullmatch(line):
            if token:
                yield token
            token = TreebankToken(cohort[1], [])
        elif token and (reading := _READING.match(line)):
            # Functions, heads and valencies are syntax.
            fields = [field for field in reading[2].split() if field[0] not in "@#<"]
            at = next((i for i, field in enumerate(fields) if _PART_OF_SPEECH.fullmatch(field)), len(fields))
            token.readings.append(TreebankReading(reading[1], "".join(fields[at : at + 1]), fields[at + 1 :]))
        elif line.strip():
            raise MorphrayError(f'{source}, line {number}: expected "<word>", or an indented reading of one')
    if token:
        yield token


def read_md(lines: Iterable[str], source: str) -> Iterator[list[TreebankToken]]:
    """A word a line, as in `koerad    koer+d //_S_ com pl nom //`, between lines of `<s>` and the like."""
    sentence: list[TreebankToken] = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if word := _MD_WORD.fullmatch(line):
            sentence.append(TreebankToken(word[1], [TreebankReading(word[2], word[3], word[4].split())]))
        elif line and not (line.startswith("<") and line.endswith(">")):
            raise MorphrayError(f"{source}, line {number}: expected `word    root+ending //_S_ ... //`")
        elif sentence and line in ("<s>", "</s>"):
            yield sentence
            sentence = []
    if sentence:
        yield sentence


READERS: dict[Format, Callable[[Iterable[str], str], Iterator[list[TreebankToken]]]] = {
    "cg": read_cg,
    "md": read_md,
}
