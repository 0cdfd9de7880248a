"""The lexicon's file: one trie, from case-folded forms to their entries.

Folding makes one look-up find `Maße`, `MASSE` and `masse`. An entry is stored as edits of its key and
the number of its tags, so that words which inflect alike have equal values, which the trie keeps once.
"""

import json
import os
import zlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from marisa_trie import BytesTrie

from morphray.models.errors import MorphrayError
from morphray.pipeline.analysers.lexicon.rules import Rules

_FORMAT = 1
_HEADER = "\theader"  # no form holds a tab
_CAPITALISED = " "  # and none is a space


class Entry(NamedTuple):
    form: str
    lemma: str
    tags: str


class Store:
    """Memory-mapped, so that the processes of a machine share one copy."""

    def __init__(self, path: Path) -> None:
        try:
            self._trie = BytesTrie().mmap(str(path))
            header = json.loads(zlib.decompress(self._trie[_HEADER][0]))
        except (RuntimeError, KeyError, zlib.error):
            raise MorphrayError(
                f"{path} is not a readable lexicon: make one with `morphray lexicon`"
            ) from None
        if header["format"] != _FORMAT:
            raise MorphrayError(f"{path} has another version's format: remake it with `morphray lexicon`")
        self.rules = Rules.check(header["rules"], str(path))
        self._tags: list[str] = header["tags"]

    def __contains__(self, form: str) -> bool:
        return form.casefold() in self._trie

    def entries(self, form: str) -> list[Entry]:
        """The entries of this form and of those that fold to the same."""
        key = form.casefold()
        entries = []
        for value in self._trie.b_get_value(key.encode()):
            for packed in value.decode().split("\n"):
                spelling, cut, ending, tags = packed.split("\t")
                listed = key.capitalize() if spelling == _CAPITALISED else spelling or key
                entries.append(
                    Entry(listed, listed[: len(listed) - int(cut)] + ending, self._tags[int(tags)])
                )
        return entries


def write_store(entries: Iterable[Entry], rules: Rules, path: Path) -> None:
    numbers: dict[str, int] = {}
    values: defaultdict[str, list[str]] = defaultdict(list)
    for form, lemma, tags in entries:
        key = form.casefold()
        spelling = "" if form == key else _CAPITALISED if form == key.capitalize() else form
        shared = len(os.path.commonprefix([form, lemma]))
        number = numbers.setdefault(tags, len(numbers))
        values[key].append(f"{spelling}\t{len(form) - shared}\t{lemma[shared:]}\t{number}")
    header = {"format": _FORMAT, "rules": rules.model_dump(mode="json"), "tags": list(numbers)}
    items = [(key, "\n".join(packed).encode()) for key, packed in values.items()]
    trie = BytesTrie([*items, (_HEADER, zlib.compress(json.dumps(header).encode()))])
    # Overwriting in place would crash a process that has the old file mapped.
    partial = path.with_name(f"{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(trie.tobytes())
        partial.replace(path)
    except OSError as error:
        raise MorphrayError(f"cannot write {path}: {error}") from None
