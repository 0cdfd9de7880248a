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
from morphray.models.lemmatizers.gold import GoldLemmas
from morphray.models.lemmatizers.queries import LOWER, LemmaQueries
from morphray.models.lemmatizers.ranker.hashing import (
    HashedStrings,
    Hashes,
    HashIndex,
    distinct,
    hashes,
    paired,
)
from morphray.models.lemmatizers.ranker.suffix_rules import EditTable, RuleMatches, SuffixEdit, SuffixRules

_ENOUGH = 2


class GoldEdits(NamedTuple):
    """For each example, the edits that make its lemma of its form, and of its selected analysis."""

    edits: EditTable
    of_form: Ints
    of_analysis: Ints
    obvious: NDArray[np.bool_]
    """Wherever this form occurs, the analyser offers its lemma and no other."""

    @classmethod
    def of(cls, gold: GoldLemmas, infixes: Mapping[str, str]) -> Self:
        queries, lower = gold.queries, pc.utf8_lower(gold.plain)
        lemmas, analyser = lower.to_pylist(), queries.analyser
        variants = zip(*(forms.to_pylist() for forms in _variants(queries, infixes)), strict=True)
        of_form = [
            min((SuffixEdit.between(form, lemma, kind) for kind, form in enumerate(forms)), key=_size)
            for forms, lemma in zip(variants, lemmas, strict=True)
        ]
        offered = analyser.lower.strings.take(analyser.lemmas).to_pylist()
        of_analysis = [
            SuffixEdit.between(offered[selected], lemma) if selected >= 0 else SuffixEdit()
            for selected, lemma in zip(queries.selected.tolist(), lemmas, strict=True)
        ]
        edits, numbers = EditTable.number(of_form + of_analysis)
        owners, analyses = queries.analyses
        doubtful = queries.selected < 0
        doubtful[owners[analyser.lower.hashes[analyser.lemmas[analyses]] != hashes(lower)[owners]]] = True
        obvious = ~np.isin(queries.lower.hashes, queries.lower.hashes[doubtful])
        return cls(edits, numbers[: len(lemmas)], numbers[len(lemmas) :], obvious)


@dataclass(frozen=True)
class FormDictionary:
    """What training saw: a row for each lower-case form, tag and edit."""

    forms: Hashes
    tags: NDArray[np.uint32]
    upos: NDArray[np.uint32]
    edits: NDArray[np.int32]
    counts: NDArray[np.uint16]

    @classmethod
    def train(cls, queries: LemmaQueries, edits: Ints, counts: Ints) -> Self:
        forms = queries.lower.hashes
        keys = paired(paired(forms, queries.tags), edits)
        _, rows, inverse = np.unique(keys, return_index=True, return_inverse=True)
        totals = np.minimum(np.bincount(inverse, counts), 2**16 - 1).astype(np.uint16)
        return cls(forms[rows], queries.tags[rows], queries.upos[rows], edits[rows].astype(np.int32), totals)

    @cached_property
    def index(self) -> HashIndex:
        return HashIndex(self.forms)


class LemmaCandidates(NamedTuple):
    groups: Ints
    """The query of each, ascending. Every query has one at least."""
    lemmas: pa.StringArray
    analyses: Ints
    """An analysis that offers it, the selected one if that does, or -1."""
    support: NDArray[np.uint32]
    seen: list[NDArray[np.number]]
    """How often training saw it for this form with this tag, with this UPOS, and at all."""
    rules: list[tuple[Ints, Ints]]
    """For each set of rules, the strength and length of the longest one that gives it."""


@dataclass(frozen=True)
class CandidateGenerator:
    edits: EditTable
    """An edit of kind 1 first removes an infix."""
    memory: FormDictionary
    by_tag: SuffixRules
    by_upos: SuffixRules
    of_analysis: SuffixRules

    @classmethod
    def train(cls, queries: LemmaQueries, examples: GoldEdits, counts: Ints) -> Self:
        edits, rows = examples.edits, np.flatnonzero(counts)
        seen, numbers = queries.take(rows), examples.of_form[rows]
        unsure = rows[~examples.obvious[rows]]
        fitted = rows[seen.selected >= 0]
        offered = queries.analyser.lower.strings.take(queries.analyser.lemmas[queries.selected[fitted]])
        return cls(
            edits,
            FormDictionary.train(queries.take(unsure), examples.of_form[unsure], counts[unsure]),
            SuffixRules.train(seen.lower.strings, seen.tags, numbers, edits),
            SuffixRules.train(seen.lower.strings, seen.upos, numbers, edits),
            SuffixRules.train(offered, queries.upos[fitted], examples.of_analysis[fitted], edits),
        )

    def __call__(self, queries: LemmaQueries, infixes: Mapping[str, str]) -> LemmaCandidates:
        n, analyser, memory = len(queries), queries.analyser, self.memory
        owners, analyses = queries.analyses
        fitted = np.flatnonzero(queries.selected >= 0)
        remembered, rows = memory.index.join(queries.lower.hashes)
        rivals = analyser.lemmas[analyses] != analyser.lemmas[queries.selected[owners]]
        # Rules are dear, and add nothing where all analyses of a form in lower case agree.
        unsure = (queries.selected < 0) | (queries.shapes != LOWER)
        unsure[owners[rivals]] = True
        kept = rivals | (analyses == queries.selected[owners])
        owners, analyses, unsure = owners[kept], analyses[kept], np.flatnonzero(unsure)

        bases = HashedStrings(pa.concat_arrays([analyser.lower.strings, *_variants(queries, infixes)]))
        forms, selected = len(analyser.plain) + np.arange(n), analyser.lemmas[queries.selected[fitted]]
        spans = bases, bases.starts[forms[unsure]], bases.ends[forms[unsure]]
        by_tag = self.by_tag.match(*spans, queries.tags[unsure], _ENOUGH)
        by_upos = self.by_upos.match(*spans, queries.upos[unsure], _ENOUGH)
        edited = self.of_analysis.match(
            bases, bases.starts[selected], bases.ends[selected], queries.upos[fitted], 1
        )

        def of_form(groups: Ints, edits: Ints) -> _Proposals:
            return _Proposals(groups, forms[groups] + n * self.edits.kinds[edits].astype(np.int64), edits)

        groups, lemmas, places = self._merge(
            bases,
            queries.lower.lengths,
            of_form(np.arange(n), np.zeros(n, np.int32)),
            _Proposals(owners, analyser.lemmas[analyses], np.zeros_like(owners)),
            of_form(remembered, memory.edits[rows]),
            of_form(unsure[by_tag.spans], by_tag.edits),
            of_form(unsure[by_upos.spans], by_upos.edits),
            _Proposals(fitted[edited.spans], selected[edited.spans], edited.edits),
        )
        _, analysed, recalled, *matched = places
        size = len(groups)
        analysed, analyses = analysed[analysed < size], analyses[analysed < size]
        offering = np.full(size, -1)
        offering[analysed[::-1]] = analyses[::-1]
        fits = analyses == queries.selected[groups[analysed]]
        offering[analysed[fits]] = analyses[fits]
        alike = (
            memory.tags[rows] == queries.tags[remembered],
            memory.upos[rows] == queries.upos[remembered],
            1,
        )
        return LemmaCandidates(
            groups,
            lemmas,
            offering,
            queries.support(groups, analysed, analyses),
            [np.bincount(recalled, memory.counts[rows] * same, size)[:size] for same in alike],
            [_longest(m, at, size) for m, at in zip((by_tag, by_upos, edited), matched, strict=True)],
        )

    def _merge(
        self, bases: HashedStrings, sizes: Ints, *sources: "_Proposals"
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


def _variants(queries: LemmaQueries, infixes: Mapping[str, str]) -> list[pa.StringArray]:
    """The forms; and if the language has infixes, the forms without."""
    forms = without = queries.lower.strings
    for infix, left in infixes.items():
        replaced = pc.replace_substring(forms, infix, left, max_replacements=1)
        without = pc.if_else(pc.equal(without, forms), replaced, without)
    return [forms, without] if infixes else [forms]


def _size(edit: SuffixEdit) -> int:
    return edit.cut + len(edit.add)


def _longest(matches: RuleMatches, places: Ints, size: int) -> tuple[Ints, Ints]:
    packed = np.zeros(size + 1, np.uint32)
    np.maximum.at(packed, places, matches.lengths.astype(np.uint32) << 8 | matches.strengths)
    return packed[:size] & 0xFF, packed[:size] >> 8
