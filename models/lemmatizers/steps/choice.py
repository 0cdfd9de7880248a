"""The first step: a word's plain lemma, in lower case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints
from morphray.models.lemmatizers.gold import GoldLemmas
from morphray.models.lemmatizers.guessers.base import Guesses
from morphray.models.lemmatizers.queries import SELECTED, LemmaQueries
from morphray.models.lemmatizers.ranker.hashing import HashedStrings, hashes, paired
from morphray.models.lemmatizers.ranker.loglinear import (
    CandidateFeatures,
    Column,
    Ranker,
    RankingBatch,
    log_softmax,
    magnitude,
)
from morphray.models.lemmatizers.steps.candidates import CandidateGenerator, GoldEdits, LemmaCandidates
from morphray.models.lemmatizers.vocabulary import ENDING, KnownWords

_SETTLED = 3
"""Seen so often for a form and a tag, and more often than not, a lemma all but wins."""
_QUERIES_AT_ONCE = 1 << 14
"""A query's candidates and their features take 2 KB, so this bounds the memory."""


@dataclass(frozen=True)
class LemmaChooser:
    proposer: CandidateGenerator
    ranker: Ranker

    @classmethod
    def train(cls, gold: GoldLemmas, folds: Sequence[KnownWords], infixes: Mapping[str, str]) -> Self:
        """Each fold's candidates come from the other folds, so the ranker learns how far to trust them."""
        examples, wanted = GoldEdits.of(gold, infixes), hashes(pc.utf8_lower(gold.plain))
        batches = []
        for known, (outside, inside) in zip(folds, gold.splits(), strict=True):
            rows = np.flatnonzero(inside)
            queries = gold.queries.take(rows)
            candidates = CandidateGenerator.train(gold.queries, examples, outside)(queries, infixes)
            right = hashes(candidates.lemmas) == wanted[rows][candidates.groups]
            batches.append(RankingBatch(_describe(candidates, queries, known), right, inside[rows]))
        return cls(CandidateGenerator.train(gold.queries, examples, gold.counts()), Ranker.train(batches))

    def __call__(
        self, queries: LemmaQueries, known: KnownWords, infixes: Mapping[str, str]
    ) -> tuple[Guesses, NDArray[np.bool_]]:
        """Every candidate with its probability, and the queries whose forms memory has nothing on."""
        groups, lemmas, scores, is_new = [], [], [], []
        for rows in np.array_split(np.arange(len(queries)), len(queries) // _QUERIES_AT_ONCE + 1):
            some = queries.take(rows)
            candidates = self.proposer(some, infixes)
            groups.append(rows[candidates.groups])
            lemmas.append(candidates.lemmas)
            choices = _describe(candidates, some, known)
            scores.append(log_softmax(self.ranker.scores(choices), candidates.groups))
            is_new.append(np.bincount(candidates.groups, candidates.seen[-1], len(some)) == 0)
        ranked = Guesses(np.concatenate(groups), pa.concat_arrays(lemmas), np.concatenate(scores))
        return ranked, np.concatenate(is_new)


def _describe(candidates: LemmaCandidates, queries: LemmaQueries, known: KnownWords) -> CandidateFeatures:
    groups, support, forms, lemmas = (
        candidates.groups,
        candidates.support,
        queries.lower,
        HashedStrings(candidates.lemmas),
    )
    tag, upos, shape = queries.tags[groups], queries.upos[groups], queries.shapes[groups]
    unchanged = lemmas.hashes == forms.hashes[groups]
    shorter = forms.lengths[groups] - lemmas.lengths
    their_tags = np.append(queries.analyser.tags, np.uint64(0))
    theirs = their_tags[candidates.analyses]
    fits = theirs == their_tags[queries.selected][groups]
    as_upos, as_any = map(magnitude, known.vocabulary.frequencies(lemmas.hashes, upos))
    head = magnitude(known.vocabulary.endings[paired(lemmas.endings(ENDING), upos)])
    # The word list is slow to ask, and matters only for a new lemma that has rivals.
    asked = (as_any == 0) & (np.bincount(groups)[groups] > 1)
    listed = as_any > 0
    listed[asked] = known.wordlist.has(candidates.lemmas.filter(asked))
    last, last_two, last_three = (lemmas.endings(length).astype(np.uint32) for length in (1, 2, 3))
    templates: list[Sequence[Column]] = [
        (support, fits),
        (support, fits, upos, shape),
        (support, unchanged, tag),
        (support, theirs, upos),
        (theirs, tag),
        (unchanged, tag),
        (unchanged, upos, shape, support),
        (as_upos, support),
        (as_upos > 0, as_any, upos),
        (as_upos > 0, unchanged, tag),
        (head, upos, as_upos > 0),
        (listed, upos, unchanged),
        (listed, as_any > 0, shape),
        (last_two, upos),
        (last_three, upos),
        (lemmas.endings(4), upos),
        (lemmas.bytes[lemmas.starts] == forms.bytes[forms.starts][groups], support, upos),
        (shorter, tag),
        (shorter, last, forms.endings(2)[groups], tag),
        (shorter, last_two, forms.endings(3)[groups], upos),
    ]
    with_tag, with_upos, at_all = candidates.seen
    shares = [_shares(counts, groups) for counts in candidates.seen]
    for counts, share, closer in zip(candidates.seen, shares, [support, *shares], strict=False):
        often = magnitude(counts)
        templates += [(often, share, closer > 0), (often > 1, share, support, closer > 0)]
    templates.append((shares[0], np.ceil(3 * with_tag / np.maximum(at_all, 1)).astype(np.uint32)))
    for strength, length in candidates.rules:
        templates += [(strength, support > 0), (strength & 1, strength > 0, length)]
    settled = (with_tag >= _SETTLED) & (2 * with_tag > np.bincount(groups, with_tag)[groups])
    priors = unchanged + 2 * (support == SELECTED) + 2 * (at_all > 0) + (with_upos > 0) + 8 * settled
    return CandidateFeatures.of(groups, templates, priors)


def _shares(counts: NDArray[np.number], groups: Ints) -> NDArray[np.uint32]:
    """0 if the group has no counts, else from 1 for none of them to 7 for all."""
    totals = np.bincount(groups, counts)[groups]
    shares: NDArray[np.uint32] = (np.ceil(5 * counts / np.maximum(totals, 1)) + (totals > 0)).astype(
        np.uint32
    )
    return shares
