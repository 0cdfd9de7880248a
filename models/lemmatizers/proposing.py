"""Candidate lemmas in lower case, from every source, with the evidence for each."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints
from morphray.models.lemmatizers.gold import Gold
from morphray.models.lemmatizers.hashing import Hashes, Index, Text, distinct, hashes, paired
from morphray.models.lemmatizers.queries import LOWER, Queries
from morphray.models.lemmatizers.rules import Edit, Edits, Matches, Rules

_ENOUGH = 2


class Examples(NamedTuple):
    """For each example, the edits that make its lemma of its form, and of its fitting analysis."""

    edits: Edits
    of_form: Ints
    of_analysis: Ints
    obvious: NDArray[np.bool_]
    """Wherever this form occurs, the analyser offers its lemma and no other."""

    @classmethod
    def of(cls, gold: Gold, infixes: Mapping[str, str]) -> Self:
        queries, lower = gold.queries, pc.utf8_lower(gold.plain)
        lemmas, offers = lower.to_pylist(), queries.offers
        variants = zip(*(forms.to_pylist() for forms in _variants(queries, infixes)), strict=True)
        of_form = [
            min((Edit.between(form, lemma, kind) for kind, form in enumerate(forms)), key=_size)
            for forms, lemma in zip(variants, lemmas, strict=True)
        ]
        offered = offers.lower.strings.take(offers.lemmas).to_pylist()
        of_analysis = [
            Edit.between(offered[fitting], lemma) if fitting >= 0 else Edit()
            for fitting, lemma in zip(queries.fitting.tolist(), lemmas, strict=True)
        ]
        edits, numbers = Edits.number(of_form + of_analysis)
        owners, analyses = queries.analyses
        doubtful = queries.fitting < 0
        doubtful[owners[offers.lower.hashes[offers.lemmas[analyses]] != hashes(lower)[owners]]] = True
        obvious = ~np.isin(queries.lower.hashes, queries.lower.hashes[doubtful])
        return cls(edits, numbers[: len(lemmas)], numbers[len(lemmas) :], obvious)


@dataclass(frozen=True)
class Memory:
    """What training saw: a row for each lower-case form, tag and edit."""

    forms: Hashes
    tags: NDArray[np.uint32]
    upos: NDArray[np.uint32]
    edits: NDArray[np.int32]
    counts: NDArray[np.uint16]

    @classmethod
    def train(cls, queries: Queries, edits: Ints, counts: Ints) -> Self:
        forms = queries.lower.hashes
        keys = paired(paired(forms, queries.tags), edits)
        _, rows, inverse = np.unique(keys, return_index=True, return_inverse=True)
        totals = np.minimum(np.bincount(inverse, counts), 2**16 - 1).astype(np.uint16)
        return cls(forms[rows], queries.tags[rows], queries.upos[rows], edits[rows].astype(np.int32), totals)

    @cached_property
    def index(self) -> Index:
        return Index(self.forms)


class Candidates(NamedTuple):
    groups: Ints
    """The query of each, ascending. Every query has one at least."""
    lemmas: pa.StringArray
    analyses: Ints
    """An analysis that offers it, the fitting one if that does, or -1."""
    standing: NDArray[np.uint32]
    seen: list[NDArray[np.number]]
    """How often training saw it for this form with this tag, with this UPOS, and at all."""
    rules: list[tuple[Ints, Ints]]
    """For each set of rules, the strength and length of the longest one that gives it."""


@dataclass(frozen=True)
class Proposer:
    edits: Edits
    """An edit of kind 1 first removes an infix."""
    memory: Memory
    by_tag: Rules
    by_upos: Rules
    of_analysis: Rules

    @classmethod
    def train(cls, queries: Queries, examples: Examples, counts: Ints) -> Self:
        edits, rows = examples.edits, np.flatnonzero(counts)
        seen, numbers = queries.take(rows), examples.of_form[rows]
        unsure = rows[~examples.obvious[rows]]
        fitted = rows[seen.fitting >= 0]
        offered = queries.offers.lower.strings.take(queries.offers.lemmas[queries.fitting[fitted]])
        return cls(
            edits,
            Memory.train(queries.take(unsure), examples.of_form[unsure], counts[unsure]),
            Rules.train(seen.lower.strings, seen.tags, numbers, edits),
            Rules.train(seen.lower.strings, seen.upos, numbers, edits),
            Rules.train(offered, queries.upos[fitted], examples.of_analysis[fitted], edits),
        )

    def __call__(self, queries: Queries, infixes: Mapping[str, str]) -> Candidates:
        n, offers, memory = len(queries), queries.offers, self.memory
        owners, analyses = queries.analyses
        fitted = np.flatnonzero(queries.fitting >= 0)
        remembered, rows = memory.index.join(queries.lower.hashes)
        rivals = offers.lemmas[analyses] != offers.lemmas[queries.fitting[owners]]
        # Rules are dear, and add nothing where all analyses of a form in lower case agree.
        unsure = (queries.fitting < 0) | (queries.shapes != LOWER)
        unsure[owners[rivals]] = True
        kept = rivals | (analyses == queries.fitting[owners])
        owners, analyses, unsure = owners[kept], analyses[kept], np.flatnonzero(unsure)

        bases = Text(pa.concat_arrays([offers.lower.strings, *_variants(queries, infixes)]))
        forms, fitting = len(offers.plain) + np.arange(n), offers.lemmas[queries.fitting[fitted]]
        spans = bases, bases.starts[forms[unsure]], bases.ends[forms[unsure]]
        by_tag = self.by_tag.match(*spans, queries.tags[unsure], _ENOUGH)
        by_upos = self.by_upos.match(*spans, queries.upos[unsure], _ENOUGH)
        edited = self.of_analysis.match(
            bases, bases.starts[fitting], bases.ends[fitting], queries.upos[fitted], 1
        )

        def of_form(groups: Ints, edits: Ints) -> _Proposals:
            return _Proposals(groups, forms[groups] + n * self.edits.kinds[edits].astype(np.int64), edits)

        groups, lemmas, places = self._merge(
            bases,
            queries.lower.lengths,
            of_form(np.arange(n), np.zeros(n, np.int32)),
            _Proposals(owners, offers.lemmas[analyses], np.zeros_like(owners)),
            of_form(remembered, memory.edits[rows]),
            of_form(unsure[by_tag.spans], by_tag.edits),
            of_form(unsure[by_upos.spans], by_upos.edits),
            _Proposals(fitted[edited.spans], fitting[edited.spans], edited.edits),
        )
        _, analysed, recalled, *matched = places
        size = len(groups)
        analysed, analyses = analysed[analysed < size], analyses[analysed < size]
        offering = np.full(size, -1)
        offering[analysed[::-1]] = analyses[::-1]
        fits = analyses == queries.fitting[groups[analysed]]
        offering[analysed[fits]] = analyses[fits]
        alike = (
            memory.tags[rows] == queries.tags[remembered],
            memory.upos[rows] == queries.upos[remembered],
            1,
        )
        return Candidates(
            groups,
            lemmas,
            offering,
            queries.standing(groups, analysed, analyses),
            [np.bincount(recalled, memory.counts[rows] * same, size)[:size] for same in alike],
            [_longest(m, at, size) for m, at in zip((by_tag, by_upos, edited), matched, strict=True)],
        )

    def _merge(
        self, bases: Text, sizes: Ints, *sources: "_Proposals"
    ) -> tuple[Ints, pa.StringArray, list[Ints]]:
        """Distinct candidates, and where each source's proposals are in them: past the end if impossible."""
        groups, rows, edits = map(np.concatenate, zip(*sources, strict=True))
        starts, ends = bases.starts[rows], bases.ends[rows]
        infixed = (self.edits.kinds[edits] == 0) | (ends - starts < sizes[groups])
        kept = np.flatnonzero(self.edits.possible(edits, bases, starts, ends) & infixed)
        first, inverse = distinct(
            groups[kept], self.edits.hashes(edits[kept], bases, starts[kept], ends[kept])
        )
        places = np.full(len(groups), len(first))
        places[kept] = inverse
        first = kept[first]
        lemmas = self.edits.apply(edits[first], bases, starts[first], ends[first])
        return groups[first], lemmas, np.split(places, np.cumsum([len(s.groups) for s in sources[:-1]]))


class _Proposals(NamedTuple):
    groups: Ints
    bases: Ints
    edits: Ints


def _variants(queries: Queries, infixes: Mapping[str, str]) -> list[pa.StringArray]:
    """The forms; and if the language has infixes, the forms without."""
    forms = without = queries.lower.strings
    for infix, left in infixes.items():
        replaced = pc.replace_substring(forms, infix, left, max_replacements=1)
        without = pc.if_else(pc.equal(without, forms), replaced, without)
    return [forms, without] if infixes else [forms]


def _size(edit: Edit) -> int:
    return edit.cut + len(edit.add)


def _longest(matches: Matches, places: Ints, size: int) -> tuple[Ints, Ints]:
    packed = np.zeros(size + 1, np.uint32)
    np.maximum.at(packed, places, matches.lengths.astype(np.uint32) << 8 | matches.strengths)
    return packed[:size] & 0xFF, packed[:size] >> 8
