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
from morphray.models.data.labels import LabelledBatch
from morphray.models.data.tags import Readings
from morphray.models.lemmatizers.base import Lemmas
from morphray.models.lemmatizers.config import CascadeConfig
from morphray.models.lemmatizers.gold import GoldLemmas
from morphray.models.lemmatizers.guessers import load_guesser, train_guesser
from morphray.models.lemmatizers.guessers.base import Guesser, LemmaExample
from morphray.models.lemmatizers.queries import LemmaQueries, QuerySentences
from morphray.models.lemmatizers.ranker import storage
from morphray.models.lemmatizers.steps.casing import Truecaser
from morphray.models.lemmatizers.steps.choice import LemmaChooser
from morphray.models.lemmatizers.steps.clauses import find_particles
from morphray.models.lemmatizers.steps.compounds import CompoundMarker
from morphray.models.lemmatizers.steps.particles import ParticleRanker
from morphray.models.lemmatizers.steps.voting import GuesserVote, guesser_examples
from morphray.models.lemmatizers.vocabulary import KnownWords, LemmaVocabulary, Wordlist

_STEPS, _WORDLIST = "lemmatizer.safetensors", "wordlist.marisa"


@dataclass(frozen=True)
class CascadeComponents:
    vocabulary: LemmaVocabulary
    chooser: LemmaChooser
    truecaser: Truecaser
    marker: CompoundMarker
    particle_ranker: ParticleRanker


class Cascade:
    """It keeps nothing between calls, and a word's lemma depends on its own sentence alone."""

    def __init__(
        self, config: CascadeConfig, steps: CascadeComponents, wordlist: Wordlist, guesser: Guesser | None
    ) -> None:
        self._config, self._steps, self._known = config, steps, KnownWords(steps.vocabulary, wordlist)
        self._guessing = (
            GuesserVote(config.guessing, guesser, wordlist) if config.guessing and guesser else None
        )

    @classmethod
    def train(
        cls,
        config: CascadeConfig,
        data: LabelledBatch,
        readings: Readings,
        selected: Ints,
        wordlist: Sequence[str],
        for_guesser: Sequence[LemmaExample] | None = None,
    ) -> Self:
        queries, words = LemmaQueries.of(readings, selected, config)
        gold, listed = GoldLemmas.of(config, data, queries, words), Wordlist.of(wordlist)
        folds = [KnownWords(LemmaVocabulary.of(gold, outside), listed) for outside, _ in gold.splits()]
        sentences = QuerySentences(queries, words, readings.batch.bounds)
        steps = CascadeComponents(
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
        queries, words = LemmaQueries.of(readings, selected, config)
        inflected = queries.take(np.flatnonzero(queries.inflects))
        lower = HashedStrings(self._choose(inflected))
        plain = steps.truecaser(inflected, lower, known)
        marked = steps.marker(inflected, plain, lower.hashes, known) if config.marks else plain
        plain = _with_hyphens_after_numbers(inflected, plain)
        plain, marked = (
            pc.replace_with_mask(queries.forms, queries.inflects, new) for new in (plain, marked)
        )
        lemmas, text = Lemmas(plain, marked, words), QuerySentences(queries, words, readings.batch.bounds)
        if config.separable:
            verbs = np.flatnonzero((queries.tagged(config.separable) & queries.inflects)[words])
            at = steps.particle_ranker(text, verbs, plain.take(words[verbs]), known)
            return _with_particles(lemmas, queries, verbs[at != verbs], at[at != verbs], config.marks[:1])
        if config.clauses:
            separated = find_particles(config.clauses, text, plain, known.wordlist)
            return _with_particles(lemmas, queries, *separated, None)
        return lemmas

    def _choose(self, queries: LemmaQueries) -> pa.StringArray:
        if self._guessing and self._guessing.config.alone:
            return self._guessing.alone(queries)
        ranked, is_new = self._steps.chooser(queries, self._known, self._config.infixes)
        return self._guessing.after(queries, ranked, is_new) if self._guessing else ranked.best()

    def save(self, folder: Path) -> None:
        storage.save(self._steps, folder / _STEPS)
        self._known.wordlist.save(folder / _WORDLIST)
        if self._guessing:
            self._guessing.guesser.save(folder)

    @classmethod
    def load(cls, config: CascadeConfig, folder: Path, device: str = "cpu") -> Self:
        guesser = load_guesser(config.guessing.guesser, folder, device) if config.guessing else None
        return cls(
            config,
            storage.load(CascadeComponents, folder / _STEPS),
            Wordlist.load(folder / _WORDLIST),
            guesser,
        )


def _with_particles(lemmas: Lemmas, queries: LemmaQueries, verbs: Ints, at: Ints, mark: str | None) -> Lemmas:
    """Each of the `verbs` gets a lemma of its own, with the word `at`. With no `mark`, only the plain one."""
    words = lemmas.words.copy()
    particles = queries.lower.strings.take(words[at])
    plain, marked = lemmas.plain.take(words[verbs]), lemmas.marked.take(words[verbs])
    plain = pc.binary_join_element_wise(particles, plain, "")
    if mark is not None:
        marked = pc.binary_join_element_wise(particles, marked, mark)
    words[verbs] = len(queries) + np.arange(len(verbs))
    return Lemmas(pa.concat_arrays([lemmas.plain, plain]), pa.concat_arrays([lemmas.marked, marked]), words)


def _with_hyphens_after_numbers(queries: LemmaQueries, plain: pa.StringArray) -> pa.StringArray:
    """`5-aastase` has the marked lemma `5_aastane`, but people search for `5-aastane`."""
    hyphenated = queries.lower.bytes[queries.lower.starts] <= ord("9")
    hyphenated[hyphenated] = pc.match_substring_regex(queries.forms.filter(hyphenated), r"^[\d,.]+-\pL")
    mended = pc.replace_substring_regex(plain.filter(hyphenated), r"^([\d,.]*\d)(\pL)", r"\1-\2")
    return pc.replace_with_mask(plain, hyphenated, mended)
