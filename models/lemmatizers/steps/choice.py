"""The first step: a word's plain lemma, in lower case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from morphray.models.base.arrays import Bytes, Records, Utf8
from morphray.models.base.compiled import compiled_in_place, helper
from morphray.models.base.hashing import count_of, hash_of, hashes
from morphray.models.base.strings import are_equal, from_list, string_at
from morphray.models.lemmatizers.gold import GoldLemmas
from morphray.models.lemmatizers.guessers.base import Guesses
from morphray.models.lemmatizers.queries import SELECTED, UNANALYSED, LemmaQueries, QueryArrays, support_of
from morphray.models.lemmatizers.ranker.candidates import (
    CandidateList,
    candidate_record,
    drop_unkept,
    rivals,
    spelling_of,
)
from morphray.models.lemmatizers.ranker.loglinear import Ranker, RankingBatch, magnitude_of
from morphray.models.lemmatizers.steps.candidates import (
    EVIDENCE,
    CandidateGenerator,
    GeneratorArrays,
    GoldEdits,
    propose,
    without_infixes,
)
from morphray.models.lemmatizers.vocabulary import KnownArrays, KnownWords, count_like, frequencies

_SETTLED = 3
"""Seen so often for a form and a tag, and more often than not, a lemma all but wins."""
_TEMPLATES = (
    "support selected_tags",
    "support selected_tags upos shape",
    "support unchanged tag",
    "support analyser_tags upos",
    "analyser_tags tag",
    "unchanged tag",
    "unchanged upos shape support",
    "count_as_upos support",
    "seen_as_upos count upos",
    "seen_as_upos unchanged tag",
    "head_count upos seen_as_upos",
    "listed upos unchanged",
    "listed seen shape",
    "ending2 upos",
    "ending3 upos",
    "ending4 upos",
    "same_initial support upos",
    "shorter tag",
    "shorter ending1 form_ending2 tag",
    "shorter ending2 form_ending3 upos",
    "shorter form_ending1 tag analysed",
    "tag_count tag_share analysed",
    "tag_repeated tag_share support analysed",
    "upos_count upos_share tag_known",
    "upos_repeated upos_share support tag_known",
    "form_count form_share upos_known",
    "form_repeated form_share support upos_known",
    "tag_share tag_part_of_form",
    "tag_rule analysed",
    "tag_rule_longest tag_rule_applies tag_rule_length",
    "upos_rule analysed",
    "upos_rule_longest upos_rule_applies upos_rule_length",
    "analysis_rule analysed",
    "analysis_rule_longest analysis_rule_applies analysis_rule_length",
)
_CANDIDATE = candidate_record(f"""{EVIDENCE}
    tag upos shape analysed selected_tags unchanged shorter same_initial
    ending1 ending2 ending3 ending4 form_ending1 form_ending2 form_ending3
    count seen count_as_upos seen_as_upos head_count listed tag_part_of_form
    tag_count tag_repeated tag_share tag_known upos_count upos_repeated upos_share upos_known
    form_count form_repeated form_share
    tag_rule_longest tag_rule_applies upos_rule_longest upos_rule_applies
    analysis_rule_longest analysis_rule_applies
""")


@dataclass(frozen=True)
class LemmaChooser:
    generator: CandidateGenerator
    ranker: Ranker

    @classmethod
    def train(cls, gold: GoldLemmas, folds: Sequence[KnownWords], infixes: Mapping[str, str]) -> Self:
        """Each fold's candidates come from the other folds, so the ranker learns how far to trust them."""
        edits, wanted = GoldEdits.of(gold, infixes), hashes(pc.utf8_lower(gold.plain))
        batches = []
        for known, (outside, inside) in zip(folds, gold.splits(), strict=True):
            generator, rows = CandidateGenerator.train(gold.queries, edits, outside), np.flatnonzero(inside)
            sets = [(rows, gold.queries.take(rows))]
            # Trust rules leave few words to learn from, so new trusted words also pose as unanalysed ones.
            is_trusting = gold.queries.records["trusting"][rows]
            if len(rows := rows[is_trusting & (edits.of_analysis[rows] == 0) & (outside[rows] == 0)]):
                sets.append((rows, gold.queries.take(rows).unanalysed()))
            for rows, queries in sets:
                found = _candidates(generator, queries, known, infixes)
                right = hashes(found.strings()) == wanted[rows][found.features.groups]
                batches.append(RankingBatch(found.features, right, inside[rows]))
        return cls(
            CandidateGenerator.train(gold.queries, edits, gold.counts()), Ranker.train(_TEMPLATES, batches)
        )

    def __call__(
        self, queries: LemmaQueries, known: KnownWords, infixes: Mapping[str, str]
    ) -> pa.StringArray:
        found = _candidates(self.generator, queries, known, infixes)
        return found.strings(self.ranker.best(found.features))

    def ranked(
        self, queries: LemmaQueries, known: KnownWords, infixes: Mapping[str, str]
    ) -> tuple[Guesses, NDArray[np.bool_]]:
        """Every candidate with its score, and the queries with no dictionary entry or trust rule."""
        found = _candidates(self.generator, queries, known, infixes)
        guesses = Guesses(found.features.groups, found.strings(), self.ranker.scores(found.features))
        n_seen = np.bincount(guesses.groups, found.records["form_seen"], len(queries))
        return guesses, (n_seen == 0) & ~queries.records["trusting"]


def _candidates(
    generator: CandidateGenerator, queries: LemmaQueries, known: KnownWords, infixes: Mapping[str, str]
) -> CandidateList:
    shorter = from_list(without_infixes(queries, infixes)) if infixes else queries.lower.utf8
    given = generator.arrays, known.arrays, queries.arrays, shorter
    return CandidateList.of(_CANDIDATE, len(queries), _list_candidates, *given)


@compiled_in_place
def _list_candidates(
    found: CandidateList, generator: GeneratorArrays, known: KnownArrays, queries: QueryArrays, shorter: Utf8
) -> None:
    """Where a trust rule applies, only those that its analyses give."""
    for row in range(len(queries.records)):
        query, form, first = queries.records[row], string_at(queries.forms, row), found.sizes[0]
        propose(found, generator, queries, row, string_at(shorter, row))
        totals = (0, 0, 0)
        for c in found.records[first : found.sizes[0]]:
            totals = totals[0] + c.tag_seen, totals[1] + c.upos_seen, totals[2] + c.form_seen
        if query.trusting:
            drop_unkept(found, first)
        for candidate in rivals(found, first):
            candidate.selected_tags = query.selected < 0 or candidate.analyser_tags == np.uint32(
                queries.analyses[query.selected].tags
            )
            _describe_lemma(candidate, spelling_of(found, candidate), form, query, known)
            _describe_evidence(candidate, totals)


@helper
def _describe_lemma(c: Records, lemma: Bytes, form: Bytes, query: Records, known: KnownArrays) -> None:
    c.tag, c.upos, c.shape, c.support = query.tag, query.upos, query.shape, support_of(c, query)
    c.analysed = c.support != UNANALYSED
    c.unchanged, c.shorter = are_equal(lemma, form), len(form) - len(lemma)
    c.same_initial = are_equal(lemma[:1], form[:1])
    c.ending1, c.ending2 = hash_of(lemma[-1:]), hash_of(lemma[-2:])
    c.ending3, c.ending4 = hash_of(lemma[-3:]), hash_of(lemma[-4:])
    c.form_ending1, c.form_ending2 = hash_of(form[-1:]), hash_of(form[-2:])
    c.form_ending3 = hash_of(form[-3:])
    key = hash_of(lemma)
    as_upos, as_any = frequencies(known.lemmas, key, query.upos)
    c.count, c.seen = magnitude_of(as_any), as_any > 0
    c.count_as_upos, c.seen_as_upos = magnitude_of(as_upos), as_upos > 0
    c.head_count = magnitude_of(count_like(known.endings, lemma, query.upos))
    c.listed = as_any > 0 or count_of(known.capitals, key) > 0


@helper
def _describe_evidence(c: Records, totals: tuple[int, int, int]) -> None:
    """`totals` say how often training saw the form with this tag, with this UPOS, and at all."""
    c.tag_count, c.tag_repeated, c.tag_share, c.tag_known = _seen(c.tag_seen, totals[0])
    c.upos_count, c.upos_repeated, c.upos_share, c.upos_known = _seen(c.upos_seen, totals[1])
    c.form_count, c.form_repeated, c.form_share, _ = _seen(c.form_seen, totals[2])
    c.tag_part_of_form = np.ceil(3 * c.tag_seen / max(c.form_seen, 1))
    c.tag_rule_longest, c.tag_rule_applies = c.tag_rule & 1, c.tag_rule > 0
    c.upos_rule_longest, c.upos_rule_applies = c.upos_rule & 1, c.upos_rule > 0
    c.analysis_rule_longest, c.analysis_rule_applies = c.analysis_rule & 1, c.analysis_rule > 0
    is_settled = (c.tag_seen >= _SETTLED) & (2 * c.tag_seen > totals[0])
    by_training = 2 * (c.form_seen > 0) + (c.upos_seen > 0) + 8 * is_settled
    c.prior = c.unchanged + 2 * (c.support == SELECTED) + by_training


@helper
def _seen(count: Any, total: int) -> tuple[Any, bool, Any, bool]:
    """The share is 0 if the total is, else from 1 for none of it to 6 for all."""
    return magnitude_of(count), count > 1, np.ceil(5 * count / max(total, 1)) + (total > 0), total > 0
