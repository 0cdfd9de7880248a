"""The marks between the parts of a treebank's lemmas: `raud_tee_jaam`, `kirjuta=mine`."""

import re
from functools import cache

ADDRESS = r"^[@#]|://|^www\.|@\w+\.\w"
"""Matches user names, hashtags, and web and mail addresses."""

_UNMARKED = re.compile(rf"{ADDRESS}|^[^\W\d_]([_=+][^\W_])+$")


def strip_marks(lemma: str, marks: str) -> str:
    """Marks join parts of a word; `_`, `C++`, `a=b`, `2+2`, addresses and user names have none."""
    return "".join(split_marks(lemma, marks)[::2])


def split_marks(lemma: str, marks: str) -> list[str]:
    """The parts, with the mark between each two."""
    parts = _mark(marks).split(lemma) if marks else [lemma]
    return [lemma] if len(parts) > 1 and _UNMARKED.search(lemma) else parts


@cache
def _mark(marks: str) -> re.Pattern[str]:
    listed = re.escape(marks)
    return re.compile(rf"(?<=[^{listed}])([{listed}])(?=[^\W\d_])")
