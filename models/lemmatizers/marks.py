"""The marks between the parts of a treebank's lemmas: `raud_tee_jaam`, `kirjuta=mine`."""

import re
from functools import cache

_ADDRESS = re.compile(r"^[@#]|://|^www\.|@\w+\.\w")
_SYMBOLS = re.compile(r"[^\W_]?([_=+][^\W_]?)+")


def strip_marks(lemma: str, marks: str) -> str:
    """Marks join parts of a word; `_`, `C++`, `a=b`, `2+2`, addresses and user names have none."""
    if not marks or _ADDRESS.search(lemma) or _SYMBOLS.fullmatch(lemma):
        return lemma
    return _mark(marks).sub("", lemma)


@cache
def _mark(marks: str) -> re.Pattern[str]:
    mark = f"[{re.escape(marks)}]"
    return re.compile(rf"(?<=.)(?<!{mark}){mark}(?=[^\W\d_])")
