"""From tables of form, lemma and tags to a lexicon."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from re import Pattern

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import open_text
from morphray.pipeline.analysers.lexicon.rules import LexiconRules
from morphray.pipeline.analysers.lexicon.store import shared_start, write_store


def build_lexicon(tables: Sequence[str], rules: LexiconRules, output: Path) -> int:
    """Write the lexicon, and return how many pairs of a form and a lemma it holds."""

    @cache
    def edit(tag: str) -> str:
        for pattern, replacement in rules.tag_edits:
            tag = pattern.sub(replacement, tag)
        return tag

    @cache
    def tidy(tags: str) -> str:
        return " ".join(sorted({edit(tag) for tag in tags.split()} - {""}))

    pairs: dict[tuple[str, str], str] = {}

    def add(form: str, lemma: str, tags: str) -> None:
        earlier = pairs.get((form, lemma))
        pairs[form, lemma] = " ".join(sorted({*earlier.split(), *tags.split()})) if earlier else tags

    for form, lemma, tags in chain.from_iterable(map(_rows, tables)):
        if (tags := tidy(tags)) and not any(junk.match(f"{form}\t{lemma}\t{tags}") for junk in rules.junk):
            add(form, lemma, tags)
    if not pairs:
        raise MorphrayError(f"{tables[0]} has no entries: each line needs a form, a lemma and tags")
    if rules.citation_form:
        pairs = _with_own_lemmas(pairs, rules.citation_form)
    for (form, lemma), tags in list(pairs.items()):
        if (reformed := rules.reformed(lemma, tags)) != lemma:
            del pairs[form, lemma]
            for spelling in dict.fromkeys([form, rules.reformed(form, tags)]):
                add(spelling, reformed, tags)
    for entry in rules.entries:
        add(*entry.split(" ", 2))
    for tags, words in rules.additions.items():
        pairs |= {(word, word): tags for word in words if (word, word) not in pairs}
    write_store(((*pair, tags) for pair, tags in pairs.items()), rules, output)
    return len(pairs)


def _with_own_lemmas(pairs: dict[tuple[str, str], str], citation: Pattern[str]) -> dict[tuple[str, str], str]:
    """Give each form of a word with several spellings the spelling that is closest to it as its lemma."""
    spellings: dict[str, list[str]] = {}
    for (form, lemma), tags in pairs.items():
        # A longer form of the same spelling, as `Namen` is of `Name`, is no variant.
        if not form.startswith(lemma) and citation.search(tags):
            spellings.setdefault(lemma, [lemma]).append(form)

    def closest(form: str, lemma: str) -> str:
        return max(spellings.get(lemma, [lemma]), key=lambda spelling: shared_start(form, spelling))

    return {(form, closest(form, lemma)): tags for (form, lemma), tags in pairs.items()}


def _rows(url: str) -> Iterator[list[str]]:
    with open_text(url) as lines:
        for number, line in enumerate(lines, 1):
            row = [cell.strip() for cell in unicodedata.normalize("NFC", line).split("\t")]
            if len(row) == 3 and all(row):
                yield row
            elif any(row):
                raise MorphrayError(f"{url}, line {number}: expected a form, a lemma and tags, split by tabs")
