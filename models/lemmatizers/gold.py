"""A treebank's lemmas, taken apart into what each step of the cascade learns from."""

import unicodedata
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from morphray.models.base.arrays import Ints
from morphray.models.data.labels import Labelled
from morphray.models.lemmatizers.config import CascadeConfig
from morphray.models.lemmatizers.doubts import doubtful
from morphray.models.lemmatizers.marks import split_marks
from morphray.models.lemmatizers.queries import LONGEST_WORD, Queries
from morphray.models.lemmatizers.rules import shared_length

FOLDS = 5
_BLOCKS = 4 * FOLDS
"""Folds are runs of text, since a name that recurs within a document is still new to the next one."""


class Part(NamedTuple):
    """A part of a lemma and the mark after it."""

    plain: str
    marked: str
    mark: str


class Lemma(NamedTuple):
    parts: tuple[Part, ...]
    has_marks: bool
    """False if its file gives none, so that it may have parts unknown."""
    particle: str = ""
    """Stands elsewhere in the sentence, and is not among the parts."""

    @property
    def plain(self) -> str:
        return "".join(part.plain for part in self.parts)

    @property
    def marked(self) -> str:
        return "".join(part.marked + part.mark for part in self.parts)


@dataclass(frozen=True)
class Gold:
    """The examples: distinct pairs of a query and a lemma."""

    queries: Queries  # [examples]
    lemmas: list[Lemma]  # [examples]
    plain: pa.StringArray  # [examples]
    words: Ints  # [words], into the examples; -1 for a word that teaches nothing
    folds: Ints  # [words]

    @classmethod
    def of(cls, config: CascadeConfig, data: Labelled, queries: Queries, words: Ints) -> Self:
        forms, separable = queries.forms.to_pylist(), queries.tagged(config.separable)
        keys = list(zip(words.tolist(), data.lemmas, data.marked.tolist(), strict=True))
        counts = Counter(keys)
        usable = [
            (query, lemma, marked)
            for query, lemma, marked in counts
            if lemma and queries.inflects[query] and _is_lemma(lemma, forms[query])
        ]
        lemmas = [read_lemma(config, forms[q], lemma, marked, separable[q]) for q, lemma, marked in usable]
        examples = queries.take(np.array([query for query, _, _ in usable], np.int64))
        plain = pa.array([lemma.plain for lemma in lemmas], pa.string())
        doubted = doubtful(examples, plain, np.array([counts[key] for key in usable], np.int64))
        kept = np.flatnonzero(~(doubted & examples.tagged(config.doubted)))
        numbers: dict[tuple[int, str | None, bool], int] = {usable[row]: i for i, row in enumerate(kept)}
        return cls(
            examples.take(kept),
            [lemmas[row] for row in kept],
            plain.take(kept),
            np.array([numbers.get(key, -1) for key in keys], np.int64),
            np.arange(len(keys)) * _BLOCKS // len(keys) % FOLDS,
        )

    def counts(self, without: int | None = None) -> Ints:
        """How many words stand behind each example, less those of one fold."""
        return np.bincount(
            self.words[(self.words >= 0) & (self.folds != without)], minlength=len(self.lemmas)
        )

    def splits(self) -> Iterator[tuple[Ints, Ints]]:
        """For each fold, the counts outside it and inside it."""
        for fold in range(FOLDS):
            outside = self.counts(without=fold)
            yield outside, self.counts() - outside


def _is_lemma(lemma: str, form: str) -> bool:
    """Not a list of alternatives, and not a placeholder."""
    is_word = len(lemma.encode()) <= LONGEST_WORD and "|" not in lemma and any(map(str.isalnum, lemma))
    return is_word or lemma == form


def read_lemma(config: CascadeConfig, form: str, lemma: str, has_marks: bool, separable: bool) -> Lemma:
    lemma, form = unicodedata.normalize("NFC", lemma), form.lower()
    marks = "".join(mark for mark in config.marks if has_marks and mark not in form)
    pieces = split_marks(lemma, marks)
    particle = ""
    if separable and len(pieces) > 1 and not form.startswith(pieces[0][:-1].lower() or pieces[0]):
        particle, pieces = "".join(pieces[:-2]), pieces[-1:]
    marked = pieces[::2]
    plain = _linked(marked, form, config.infixes) if config.linking and not separable else marked
    return Lemma(tuple(map(Part, plain, marked, [*pieces[1::2], ""])), has_marks, particle)


def _linked(parts: list[str], form: str, infixes: Container[str]) -> list[str]:
    """The parts as the form spells them, but for the last, which inflects."""
    if len(parts) == 1:
        return parts
    part, following = parts[0].lower(), parts[1].lower()
    ends = [len(part) + offset for offset in (0, 1, 2, 3, -1, 4, 5, -2) if len(part) + offset > 0]
    end = max(ends, key=lambda end: shared_length(form[end:], following))
    shared = shared_length(form[:end], part)
    link = form[shared:end]
    spelled = parts[0][:shared] + link if shared >= min(2, len(part)) and link not in infixes else parts[0]
    return [spelled, *_linked(parts[1:], form[end:], infixes)]
