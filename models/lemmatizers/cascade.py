"""The default lemmatizer: choose a lemma, give it its capitals and its marks, and join particles to verbs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints
from morphray.models.base.hashing import HashedStrings
from morphray.models.data.labels import Labelled
from morphray.models.data.tags import Readings
from morphray.models.lemmatizers.base import Lemmas
from morphray.models.lemmatizers.config import CascadeConfig
from morphray.models.lemmatizers.gold import GoldLemmas
from morphray.models.lemmatizers.guessers import load_guesser, train_guesser
from morphray.models.lemmatizers.guessers.base import Guesser, LemmaExample
from morphray.models.lemmatizers.migration import migrated
from morphray.models.lemmatizers.queries import LemmaQueries
from morphray.models.lemmatizers.ranker import storage
from morphray.models.lemmatizers.steps.casing import Truecaser
from morphray.models.lemmatizers.steps.choice import LemmaChooser
from morphray.models.lemmatizers.steps.compounds import CompoundMarker
from morphray.models.lemmatizers.steps.particles import ParticleRanker, QuerySentences
from morphray.models.lemmatizers.steps.voting import GuesserVote, guesser_examples
from morphray.models.lemmatizers.vocabulary import KnownWords, LemmaVocabulary, Wordlist

_STEPS, _WORDLIST = "lemmatizer.safetensors", "wordlist.marisa"


@dataclass(frozen=True)
class CascadeSteps:
    vocabulary: LemmaVocabulary
    chooser: LemmaChooser
    truecaser: Truecaser
    marker: CompoundMarker
    particle_ranker: ParticleRanker


class Cascade:
    """It keeps nothing between calls, and a word's lemma depends on its own sentence alone."""

    def __init__(
        self, config: CascadeConfig, steps: CascadeSteps, wordlist: Wordlist, guesser: Guesser | None
    ) -> None:
        self._config, self._steps, self._known = config, steps, KnownWords(steps.vocabulary, wordlist)
        self._guessing = (
            GuesserVote(config.guessing, guesser, wordlist) if config.guessing and guesser else None
        )

    @classmethod
    def train(
        cls,
        config: CascadeConfig,
        data: Labelled,
        readings: Readings,
        selected: Ints,
        wordlist: Sequence[str],
        for_guesser: Sequence[LemmaExample] | None = None,
    ) -> Self:
        queries, words = LemmaQueries.of(readings, selected, config.marks)
        gold, listed = GoldLemmas.of(config, data, queries, words), Wordlist.of(wordlist)
        folds = [KnownWords(LemmaVocabulary.of(gold, outside), listed) for outside, _ in gold.splits()]
        sentences = QuerySentences(queries, words, readings.batch.bounds)
        steps = CascadeSteps(
            LemmaVocabulary.of(gold, gold.counts()),
            LemmaChooser.train(gold, folds, config.infixes),
            Truecaser.train(gold, folds),
            CompoundMarker.train(gold, folds),
            ParticleRanker.train(gold, folds, sentences, queries.tagged(config.separable)),
        )
        if not config.guessing:
            return cls(config, steps, listed, None)
        examples = guesser_examples(config, data, readings, selected) if for_guesser is None else for_guesser
        return cls(config, steps, listed, train_guesser(config.guessing.guesser, examples, listed))

    def lemmatize(self, readings: Readings, selected: Ints) -> Lemmas:
        config, steps, known = self._config, self._steps, self._known
        queries, words = LemmaQueries.of(readings, selected, config.marks)
        inflected = queries.take(np.flatnonzero(queries.inflects))
        lower = HashedStrings(self._choose(inflected))
        plain = steps.truecaser(inflected, lower, known)
        marked = steps.marker(inflected, plain, lower.hashes, known) if config.marks else plain
        plain = _with_hyphens_after_numbers(inflected, plain)
        plain, marked = (
            pc.replace_with_mask(queries.forms, queries.inflects, new) for new in (plain, marked)
        )
        lemmas = Lemmas(plain, marked, words)
        if not config.separable:
            return lemmas
        return self._attach(lemmas, QuerySentences(queries, words, readings.batch.bounds))

    def _choose(self, queries: LemmaQueries) -> pa.StringArray:
        if self._guessing and self._guessing.config.alone:
            return self._guessing.alone(queries)
        ranked, is_new = self._steps.chooser(queries, self._known, self._config.infixes)
        return self._guessing.after(queries, ranked, is_new) if self._guessing else ranked.best()

    def _attach(self, lemmas: Lemmas, text: QuerySentences) -> Lemmas:
        queries, words = text.queries, lemmas.words.copy()
        verbs = np.flatnonzero((queries.tagged(self._config.separable) & queries.inflects)[words])
        at = self._steps.particle_ranker(text, verbs, lemmas.plain.take(words[verbs]), self._known)
        verbs, particles = verbs[at != verbs], queries.lower.strings.take(words[at[at != verbs]])
        plain, marked = (
            pa.concat_arrays([old, pc.binary_join_element_wise(particles, old.take(words[verbs]), mark)])
            for old, mark in ((lemmas.plain, ""), (lemmas.marked, self._config.marks[:1]))
        )
        words[verbs] = len(queries) + np.arange(len(verbs))
        return Lemmas(plain, marked, words)

    def save(self, folder: Path) -> None:
        storage.save(self._steps, folder / _STEPS)
        self._known.wordlist.save(folder / _WORDLIST)
        if self._guessing:
            self._guessing.guesser.save(folder)

    @classmethod
    def load(cls, config: CascadeConfig, folder: Path, device: str = "cpu") -> Self:
        folder = migrated(folder)
        guesser = load_guesser(config.guessing.guesser, folder, device) if config.guessing else None
        return cls(
            config, storage.load(CascadeSteps, folder / _STEPS), Wordlist.load(folder / _WORDLIST), guesser
        )


def _with_hyphens_after_numbers(queries: LemmaQueries, plain: pa.StringArray) -> pa.StringArray:
    """`5-aastase` has the marked lemma `5_aastane`, but people search for `5-aastane`."""
    hyphenated = queries.lower.bytes[queries.lower.starts] <= ord("9")
    hyphenated[hyphenated] = pc.match_substring_regex(queries.forms.filter(hyphenated), r"^[\d,.]+-\pL")
    mended = pc.replace_substring_regex(plain.filter(hyphenated), r"^([\d,.]*\d)(\pL)", r"\1-\2")
    return pc.replace_with_mask(plain, hyphenated, mended)
