"""Edit trees (Chrupała, 2008): keep the longest common substring, and treat what is on either side alike.

All but the root's substring have fixed lengths, so a tree is a regular expression and a template.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple, Self


class EditTree(NamedTuple):
    pattern: str
    """`ge(.+)t`"""
    template: str
    """`{}en`"""

    @classmethod
    def between(cls, form: str, lemma: str) -> Self:
        patterns, templates = zip(*_leaves(form, lemma, is_root=True), strict=True)
        return cls("".join(patterns), "".join(templates))


def _leaves(form: str, lemma: str, is_root: bool = False) -> Iterator[tuple[str, str]]:
    start, lemma_start, size = SequenceMatcher(None, form, lemma, autojunk=False).find_longest_match()
    if not size:
        yield re.escape(form), lemma.replace("{", "{{").replace("}", "}}")
        return
    yield from _leaves(form[:start], lemma[:lemma_start])
    yield "(.+)" if is_root else f"(.{{{size}}})", "{}"
    yield from _leaves(form[start + size :], lemma[lemma_start + size :])
