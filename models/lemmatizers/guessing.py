"""A guesser at work in the cascade: on the new words that the first step is unsure of, or on all."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints
from morphray.models.data.labels import Labelled
from morphray.models.data.tags import Readings
from morphray.models.lemmatizers.config import CascadeConfig, GuessingConfig
from morphray.models.lemmatizers.gold import Gold
from morphray.models.lemmatizers.guessers.base import Guesser, Guesses, Solved, Tagged
from morphray.models.lemmatizers.guessers.reranking import reranked
from morphray.models.lemmatizers.hashing import distinct, hashes, paired
from morphray.models.lemmatizers.queries import Queries
from morphray.models.lemmatizers.ranker import first_best
from morphray.models.lemmatizers.vocabulary import Wordlist

_FLOOR = -6.0
"""The log probability that either side gives a lemma at least, even one that it does not propose."""


@dataclass(frozen=True)
class Guessing:
    config: GuessingConfig
    guesser: Guesser
    wordlist: Wordlist

    def alone(self, queries: Queries) -> pa.StringArray:
        rows, places = _distinct(queries)
        return self._guess(queries.take(rows)).best().take(places)

    def after(self, queries: Queries, ranked: Guesses, is_new: NDArray[np.bool_]) -> pa.StringArray:
        """The best of the first step's `ranked` lemmas; in doubt, the one that both like best."""
        best = first_best(ranked.scores, ranked.groups)
        asked = is_new & (ranked.scores[best] < np.log(self.config.below))
        theirs, ours = ranked.of_words(asked), self._guess(queries.take(np.flatnonzero(asked)))
        groups, lemmas = np.append(theirs.groups, ours.groups), pa.concat_arrays([theirs.lemmas, ours.lemmas])
        votes = [np.maximum(side.scores - _FLOOR, 0) for side in (theirs, ours)]
        first, places = distinct(groups, hashes(lemmas))
        totals = np.bincount(places, np.append(votes[0], self.config.weight * votes[1]), len(first))
        agreed = lemmas.take(first[first_best(totals, groups[first])])
        return pc.replace_with_mask(ranked.lemmas.take(best), asked, agreed)

    def _guess(self, queries: Queries) -> Guesses:
        reranking, offers, (owners, analyses) = self.config.reranking, queries.offers, queries.analyses
        guesses = self.guesser.guess(_tagged(queries), self.wordlist, reranking.beam)
        offered = paired(offers.lower.hashes[offers.lemmas[analyses]], owners)
        is_offered = np.isin(paired(hashes(guesses.lemmas), guesses.groups), offered)
        return reranked(guesses, reranking, self.wordlist, is_offered)


def solved_in(config: CascadeConfig, data: Labelled, readings: Readings, fitting: Ints) -> list[Solved]:
    """What a guesser learns from: each distinct form, tag and lemma once."""
    gold = Gold.of(config, data, *Queries.of(readings, fitting, config.marks))
    return sorted(set(map(Solved, _tagged(gold.queries), pc.utf8_lower(gold.plain).to_pylist())))


def _tagged(queries: Queries) -> list[Tagged]:
    tags = map(queries.tagset.__getitem__, queries.tags.tolist())
    forms = queries.lower.strings.to_pylist()
    return [Tagged(form, tag.upos, tag.feats) for form, tag in zip(forms, tags, strict=True)]


def _distinct(queries: Queries) -> tuple[Ints, Ints]:
    keys = paired(hashes(queries.forms), queries.tags)
    return np.unique(keys, return_index=True, return_inverse=True)[1:]
