"""A treebank's lemmas, taken apart into what each step of the cascade learns from."""

import unicodedata
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints
from morphray.models.base.hashing import Hashes, hashes, paired
from morphray.models.data.labels import LabelledBatch
from morphray.models.lemmatizers.config import CascadeConfig
from morphray.models.lemmatizers.marks import split_marks
from morphray.models.lemmatizers.queries import LONGEST_WORD, LemmaQueries
from morphray.models.lemmatizers.ranker.suffix_rules import shared_length

FOLDS = 5
_BLOCKS = 4 * FOLDS
"""Folds are runs of text, since a name that recurs within a document is still new to the next one."""
_RARE = 5
_RELIABLE = 0.7
_STRAY = 0.2


class LemmaPart(NamedTuple):
    """A part of a lemma and the mark after it."""

    plain: str
    marked: str
    mark: str


class MarkedLemma(NamedTuple):
    parts: tuple[LemmaPart, ...]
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
class GoldLemmas:
    """The examples: distinct pairs of a query and a lemma."""

    queries: LemmaQueries  # [examples]
    lemmas: list[MarkedLemma]  # [examples]
    plain: pa.StringArray  # [examples]
    words: Ints  # [words], into the examples; -1 for a word that teaches nothing
    folds: Ints  # [words]

    @classmethod
    def of(cls, config: CascadeConfig, data: LabelledBatch, queries: LemmaQueries, words: Ints) -> Self:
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
        doubted = _is_label_noise(examples, plain, np.array([counts[key] for key in usable], np.int64))
        kept = np.flatnonzero(~(doubted & examples.tagged(config.doubted)))
        numbers: dict[tuple[int, str | None, bool], int] = {usable[row]: i for i, row in enumerate(kept)}
        has_lemma = np.array([lemma is not None for lemma in data.lemmas])
        return cls(
            examples.take(kept),
            [lemmas[row] for row in kept],
            plain.take(kept),
            np.array([numbers.get(key, -1) for key in keys], np.int64),
            (np.cumsum(has_lemma) - has_lemma) * _BLOCKS // max(has_lemma.sum(), 1) % FOLDS,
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


def read_lemma(config: CascadeConfig, form: str, lemma: str, has_marks: bool, separable: bool) -> MarkedLemma:
    lemma, form = unicodedata.normalize("NFC", lemma), form.lower()
    marks = "".join(mark for mark in config.marks if has_marks and mark not in form)
    pieces = split_marks(lemma, marks)
    particle = ""
    if separable and len(pieces) > 1 and not form.startswith(pieces[0][:-1].lower() or pieces[0]):
        particle, pieces = "".join(pieces[:-2]), pieces[-1:]
    marked = pieces[::2]
    plain = _linked(marked, form, config.infixes) if config.linking and not separable else marked
    return MarkedLemma(tuple(map(LemmaPart, plain, marked, [*pieces[1::2], ""])), has_marks, particle)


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


def _is_label_noise(queries: LemmaQueries, lemmas: pa.StringArray, counts: Ints) -> NDArray[np.bool_]:
    """Which lemmas are likely errors, in a treebank whose lemmas a program assigned.

    `counts` says how many words have each pair of a query and a lemma.
    """
    analyser, (owners, analyses), lower = queries.analyser, queries.analyses, hashes(pc.utf8_lower(lemmas))
    offered = np.zeros(len(queries), bool)
    offered[owners[analyser.lower.hashes[analyses] == lower[owners]]] = True
    pairs, readings = paired(queries.lower.hashes, lower), paired(queries.lower.hashes, queries.tags)
    with_form, with_reading = _totals(pairs, counts), _totals(paired(readings, lower), counts)

    # No analysis gives the lemma, although analyses like the selected one are mostly right.
    kinds = paired(
        np.append(analyser.records["tags"], np.uint64(0))[queries.records["selected"]], queries.upos
    )
    unfounded = ~offered & (with_form < _RARE) & (_totals(kinds, offered) >= _RELIABLE * _totals(kinds))

    # The form's usual lemma, given regardless of a tag that has a lemma of its own: `gehört`, of `hören`.
    own = offered & (with_reading > 1) & (2 * with_reading > with_form)
    stray = (with_reading < _STRAY * with_form) & (_totals(readings, own) > 0)

    # An unknown form, copied although known ones of its tag, shape and last letter mostly change: `Dürers`.
    copied = lower == queries.lower.hashes
    alike = paired(paired(queries.lower.endings(1), queries.tags), queries.records["shape"])
    mostly_changed = _totals(alike, offered & ~copied) > _RELIABLE * _totals(alike, offered)
    noise: NDArray[np.bool_] = unfounded | stray | (copied & ~offered & mostly_changed & (with_form < _RARE))
    return noise


def _totals(keys: Hashes, weights: Ints | NDArray[np.bool_] | None = None) -> NDArray[np.number]:
    """For each key, the sum of the weights of all that equal it."""
    inverse = np.unique(keys, return_inverse=True)[1]
    return np.bincount(inverse, weights)[inverse]
