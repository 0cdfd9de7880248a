"""Candidate lemmas in lower case, from every source, with the evidence for each.

Every source proposes a base (the form, the form less its infix, or a lemma of the analyser) and an edit to
that base's end. Proposals that spell the same lemma add their evidence to one candidate.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from morphray.models.base.arrays import Bytes, Ints, mask
from morphray.models.base.compiled import helper
from morphray.models.base.hashing import Hashes, HashIndex, find, hash_of, hashes, paired
from morphray.models.base.strings import string_at
from morphray.models.lemmatizers.gold import GoldLemmas
from morphray.models.lemmatizers.queries import LOWER, LemmaQueries, QueryArrays, note_offer
from morphray.models.lemmatizers.ranker.candidates import CandidateList, add_spelling
from morphray.models.lemmatizers.ranker.suffix_rules import (
    EditArrays,
    EditTable,
    SuffixEdit,
    SuffixRules,
    can_edit,
    match,
    strength_of,
)

EVIDENCE = """
    support analyser_tags tag_seen upos_seen form_seen
    tag_rule tag_rule_length upos_rule upos_rule_length analysis_rule analysis_rule_length
"""
"""The fields that `propose` fills in: what the analyser says; how often training saw the lemma for this form
with this tag, with this UPOS, and at all; and for each set of rules, the longest one that gives it."""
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
        forms = queries.lower.strings.to_pylist(), without_infixes(queries, infixes)
        of_form = [
            min(SuffixEdit.between(form, lemma), SuffixEdit.between(shorter, lemma, kind=1), key=_size)
            for form, shorter, lemma in zip(*forms, lemmas, strict=True)
        ]
        offered, selected = analyser.lower.strings.to_pylist(), queries.records["selected"]
        of_analysis = [
            SuffixEdit.between(offered[analysis], lemma) if analysis >= 0 else SuffixEdit()
            for analysis, lemma in zip(selected.tolist(), lemmas, strict=True)
        ]
        edits, numbers = EditTable.number(of_form + of_analysis)
        (owners, analyses), doubtful = queries.analyses, selected < 0
        doubtful[owners[analyser.lower.hashes[analyses] != hashes(lower)[owners]]] = True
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


class GeneratorArrays(NamedTuple):
    edits: EditArrays
    dictionary: HashIndex
    rules: tuple[HashIndex, HashIndex, HashIndex]  # by tag, by UPOS, and of an analysis


@dataclass(frozen=True)
class CandidateGenerator:
    edits: EditTable
    """An edit of kind 1 first removes an infix."""
    dictionary: FormDictionary
    by_tag: SuffixRules
    by_upos: SuffixRules
    of_analysis: SuffixRules

    @classmethod
    def train(cls, queries: LemmaQueries, examples: GoldEdits, counts: Ints) -> Self:
        edits, rows, selected = examples.edits, np.flatnonzero(counts), queries.records["selected"]
        seen, numbers = queries.take(rows), examples.of_form[rows]
        # That `engl.` stands for `englisch` says nothing of other abbreviations.
        numbers[
            mask(pc.ends_with(seen.forms, ".")) & (np.asarray(pc.binary_length(edits.adds))[numbers] > 0)
        ] = 0
        unsure = rows[~examples.obvious[rows]]  # the analyser answers for the other forms
        analysed = rows[selected[rows] >= 0]
        offered = queries.analyser.lower.strings.take(selected[analysed])
        return cls(
            edits,
            FormDictionary.train(queries.take(unsure), examples.of_form[unsure], counts[unsure]),
            SuffixRules.train(seen.lower.strings, seen.tags, numbers, edits),
            SuffixRules.train(seen.lower.strings, seen.upos, numbers, edits),
            SuffixRules.train(offered, queries.upos[analysed], examples.of_analysis[analysed], edits),
        )

    @cached_property
    def arrays(self) -> GeneratorArrays:
        seen = self.dictionary
        dictionary = HashIndex.of(
            seen.forms, tag=seen.tags, upos=seen.upos, edit=seen.edits, count=seen.counts
        )
        rules = self.by_tag.index, self.by_upos.index, self.of_analysis.index
        return GeneratorArrays(self.edits.arrays, dictionary, rules)


@helper
def propose(
    found: CandidateList, generator: GeneratorArrays, queries: QueryArrays, row: int, shorter: Bytes
) -> None:
    """Add the candidates of one query, whose form less its infix is `shorter`.

    Those that the trusted analyses give are marked `is_kept`.
    """
    query, form, edits = queries.records[row], string_at(queries.forms, row), generator.edits
    add_spelling(found, row, form, form[:0])

    # Rules are dear, and add nothing where all analyses of a form in lower case agree, or some are trusted.
    is_unsure = (query.selected < 0) | (query.shape != LOWER) | query.doubting
    for number in range(query.first, query.end):
        analysis = queries.analyses[number]
        is_rival = analysis.lemma != queries.analyses[query.selected].lemma
        if is_rival | (number == query.selected):
            candidate = found.records[add_spelling(found, row, string_at(queries.lemmas, number), form[:0])]
            if (number == query.selected) | (candidate.support == 0):
                candidate.analyser_tags = analysis.tags
            note_offer(candidate, query, analysis, number)
        is_unsure |= is_rival

    for entry in find(generator.dictionary, hash_of(form)):
        at = _add_edited(found, row, edits, entry.edit, form, shorter)
        if at >= 0:
            candidate = found.records[at]
            candidate.tag_seen += entry.count * (entry.tag == query.tag)
            candidate.upos_seen += entry.count * (entry.upos == query.upos)
            candidate.form_seen += entry.count

    for source in range(0 if is_unsure and not query.trusting else 2, 3 if query.selected >= 0 else 2):
        base = form if source < 2 else string_at(queries.lemmas, query.selected)
        context, length = query.upos if source else query.tag, len(base) + 1
        for n_longer in range(_ENOUGH if source < 2 else 1):
            rules, length = match(generator.rules[source], base, context, length)
            for rule in rules:
                at = _add_edited(found, row, edits, rule.edit, base, shorter)
                if at >= 0:
                    _note_rule(found.records[at], source, strength_of(rule, n_longer), length)


@helper
def _add_edited(
    found: CandidateList, row: int, edits: EditArrays, edit: Any, base: Bytes, shorter: Bytes
) -> int:
    """The number of the candidate that the edit gives, or -1 if it does not apply."""
    if edits.kinds[edit]:
        base = shorter if len(shorter) < len(base) else base[:0]
    if not (len(base) and can_edit(edits, edit, base)):
        return -1
    return add_spelling(found, row, base[: len(base) - edits.cuts[edit]], string_at(edits.adds, edit))


@helper
def _note_rule(candidate: Any, source: int, strength: int, length: int) -> None:
    """Keep the longest, and among those the strongest."""
    rule = length << 8 | strength
    if source == 0 and rule > candidate.tag_rule_length << 8 | candidate.tag_rule:
        candidate.tag_rule, candidate.tag_rule_length = strength, length
    elif source == 1 and rule > candidate.upos_rule_length << 8 | candidate.upos_rule:
        candidate.upos_rule, candidate.upos_rule_length = strength, length
    elif source == 2 and rule > candidate.analysis_rule_length << 8 | candidate.analysis_rule:
        candidate.analysis_rule, candidate.analysis_rule_length = strength, length


def without_infixes(queries: LemmaQueries, infixes: Mapping[str, str]) -> list[str]:
    """The forms in lower case, each less the first of the infixes that it holds."""

    def without(form: str) -> str:
        for infix, left in infixes.items():
            if infix in form:
                return form.replace(infix, left, 1)
        return form

    return list(map(without, queries.lower.strings.to_pylist()))


def _size(edit: SuffixEdit) -> int:
    return edit.cut + len(edit.add)
