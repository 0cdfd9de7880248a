"""The last step: joining a verb to a particle that stands apart, `liep ... af` to `af_lopen`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints, ranges
from morphray.models.base.hashing import HashCounts, Hashes, hashes, paired
from morphray.models.lemmatizers.gold import GoldLemmas
from morphray.models.lemmatizers.queries import QueryForms, QuerySentences
from morphray.models.lemmatizers.ranker.loglinear import (
    CandidateFeatures,
    Ranker,
    RankingBatch,
    magnitude,
)
from morphray.models.lemmatizers.vocabulary import KnownWords

_BEFORE, _AFTER = 5, 25
"""How many words from its verb a particle may stand."""
_TEMPLATES = (
    "side distance verb_tag",
    "side tag",
    "side tag next_upos",
    "side next_tag",
    "side previous_upos upos",
    "side verbs_between symbols_between",
    "side verbs_between verb_tag",
    "none count_apart upos",
    "none count_together listed",
    "none count_as_particle",
    "none form tag",
    "none form verb",
    "none verb",
)


@dataclass(frozen=True)
class ParticleCounts:
    """How often training saw a particle apart from its verb, with its own tag and with that verb."""

    with_tag: HashCounts
    with_verb: HashCounts

    def propose(
        self, text: QuerySentences, verbs: Ints, lemmas: pa.StringArray, known: KnownWords
    ) -> tuple[Ints, CandidateFeatures]:
        """The words that may be the particles of these verbs; a verb stands for having none."""
        queries, words, bounds = text
        as_particle = self.with_tag[_tagged(queries)]
        particles = np.flatnonzero(as_particle[words])
        sentences = np.searchsorted(bounds, verbs, "right")
        starts = np.searchsorted(particles, np.maximum(bounds[sentences - 1], verbs - _BEFORE))
        counts = np.searchsorted(particles, np.minimum(bounds[sentences], verbs + _AFTER + 1)) - starts
        groups = np.append(np.arange(len(verbs)), np.repeat(np.arange(len(verbs)), counts))
        order = np.argsort(groups, stable=True)
        groups, at = groups[order], np.append(verbs, particles[ranges(starts, counts)])[order]

        verb, none = verbs[groups], at == verbs[groups]
        whole = pc.binary_join_element_wise(queries.lower.strings.take(words[at]), lemmas.take(groups), "")
        keys, tags, upos = hashes(whole), queries.tags[words], queries.upos[words]
        apart, together = self.with_verb[keys], known.vocabulary.counts_as(keys, upos[verb])
        listed = known.wordlist.capitals[keys] > 0
        kept = np.flatnonzero(none | listed | (apart + together > 0))
        groups, at, verb, listed = groups[kept], at[kept], verb[kept], listed[kept]
        none, apart, together = none[kept], apart[kept], together[kept]

        def between(marked: NDArray[np.bool_]) -> Ints:
            sums = np.cumsum(marked)
            return np.where(
                none, 0, np.minimum(sums[np.maximum(at, verb) - 1] - sums[np.minimum(at, verb)], 2)
            )

        last, first = at + 1 == bounds[sentences][groups], at == bounds[sentences - 1][groups]
        following = np.minimum(at + 1, len(words) - 1)
        return at, CandidateFeatures.of(
            groups,
            none,
            none=none,
            side=np.sign(at - verb),
            distance=magnitude(np.abs(at - verb)),
            verb=hashes(lemmas)[groups],
            verb_tag=tags[verb],
            form=queries.lower.hashes[words[at]] * ~none,
            tag=tags[at],
            upos=upos[at],
            next_tag=np.where(last, 0, tags[following]),
            next_upos=np.where(last, 0, upos[following]),
            previous_upos=np.where(first, 0, upos[at - 1]),
            verbs_between=between(np.isin(upos, upos[verbs])),
            symbols_between=between(~queries.inflects[words]),
            count_apart=magnitude(apart),
            count_together=magnitude(together),
            count_as_particle=magnitude(as_particle[words[at]]),
            listed=listed,
        )


@dataclass(frozen=True)
class ParticleRanker:
    counts: ParticleCounts
    ranker: Ranker

    @classmethod
    def train(
        cls, gold: GoldLemmas, folds: Sequence[KnownWords], text: QuerySentences, separable: NDArray[np.bool_]
    ) -> Self:
        """`separable` says which queries are verbs."""
        verbs = np.flatnonzero(separable[text.words] & (gold.words >= 0))
        verbs = verbs[np.flatnonzero([gold.lemmas[example].has_marks for example in gold.words[verbs]])]
        lemmas = gold.plain.take(gold.words[verbs])
        particles = _find(text, verbs, [gold.lemmas[example].particle for example in gold.words[verbs]])
        found = text.queries.take(text.words[particles])
        tagged, whole = _tagged(found), hashes(pc.binary_join_element_wise(found.lower.strings, lemmas, ""))
        batches = []
        for fold, known in enumerate(folds):
            inside = gold.folds[verbs] == fold
            seen = ~inside & (particles != verbs)
            counts = ParticleCounts(HashCounts.of(tagged[seen]), HashCounts.of(whole[seen]))
            at, features = counts.propose(text, verbs[inside], lemmas.filter(inside), known)
            batches.append(
                RankingBatch(features, at == particles[inside][features.groups], np.ones_like(verbs[inside]))
            )
        seen = particles != verbs
        return cls(
            ParticleCounts(HashCounts.of(tagged[seen]), HashCounts.of(whole[seen])),
            Ranker.train(_TEMPLATES, batches),
        )

    def __call__(self, text: QuerySentences, verbs: Ints, lemmas: pa.StringArray, known: KnownWords) -> Ints:
        """The word that is each verb's particle, or else the verb itself."""
        at, features = self.counts.propose(text, verbs, lemmas, known)
        return at[self.ranker.best(features)]


def _tagged(queries: QueryForms) -> Hashes:
    keys: Hashes = paired(queries.lower.hashes, queries.tags)
    return keys


def _find(text: QuerySentences, verbs: Ints, particles: list[str]) -> Ints:
    """Lemmas do not say which of two like words is the particle: take the one more often tagged as such."""
    forms, tags = text.queries.lower.hashes[text.words], text.queries.tags[text.words]
    options = {}
    for i, key in enumerate(hashes(particles)):
        if particles[i]:
            sentence = np.searchsorted(text.bounds, verbs[i], "right")
            start = max(text.bounds[sentence - 1], verbs[i] - _BEFORE)
            options[i] = start + np.flatnonzero(
                forms[start : min(text.bounds[sentence], verbs[i] + _AFTER + 1)] == key
            )
    sure = HashCounts.of(tags[[at[0] for at in options.values() if len(at) == 1]].astype(np.uint64))
    found = verbs.copy()
    for i, at in options.items():
        if len(at):
            found[i] = at[np.argmax(sure[tags[at].astype(np.uint64)] - np.abs(at - verbs[i]) / (_AFTER + 1))]
    return found
