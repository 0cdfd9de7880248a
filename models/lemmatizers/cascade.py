"""The default lemmatizer: choose a lemma, give it its capitals and its marks, and join particles to verbs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints
from morphray.models.data.labels import Labelled
from morphray.models.data.tags import Readings
from morphray.models.lemmatizers import storing
from morphray.models.lemmatizers.base import Lemmas
from morphray.models.lemmatizers.casing import Caser
from morphray.models.lemmatizers.choosing import Chooser
from morphray.models.lemmatizers.config import CascadeConfig
from morphray.models.lemmatizers.gold import Gold
from morphray.models.lemmatizers.guessers.base import Guesser, Solved
from morphray.models.lemmatizers.guessers.kinds import load_guesser, train_guesser
from morphray.models.lemmatizers.guessing import Guessing, solved_in
from morphray.models.lemmatizers.hashing import Text
from morphray.models.lemmatizers.marking import Marker
from morphray.models.lemmatizers.particles import Attacher, Sentences
from morphray.models.lemmatizers.queries import Queries
from morphray.models.lemmatizers.vocabulary import Known, Vocabulary, Wordlist

_STEPS, _WORDLIST = "lemmatizer.safetensors", "wordlist.marisa"


@dataclass(frozen=True)
class Steps:
    vocabulary: Vocabulary
    chooser: Chooser
    caser: Caser
    marker: Marker
    attacher: Attacher


class Cascade:
    """It keeps nothing between calls, and a word's lemma depends on its own sentence alone."""

    def __init__(
        self, config: CascadeConfig, steps: Steps, wordlist: Wordlist, guesser: Guesser | None
    ) -> None:
        self._config, self._steps, self._known = config, steps, Known(steps.vocabulary, wordlist)
        self._guessing = Guessing(config.guessing, guesser, wordlist) if config.guessing and guesser else None

    @classmethod
    def train(
        cls,
        config: CascadeConfig,
        data: Labelled,
        readings: Readings,
        fitting: Ints,
        wordlist: Sequence[str],
        for_guesser: Sequence[Solved] | None = None,
    ) -> Self:
        queries, words = Queries.of(readings, fitting, config.marks)
        gold, listed = Gold.of(config, data, queries, words), Wordlist.of(wordlist)
        folds = [Known(Vocabulary.of(gold, outside), listed) for outside, _ in gold.splits()]
        sentences = Sentences(queries, words, readings.batch.bounds)
        steps = Steps(
            Vocabulary.of(gold, gold.counts()),
            Chooser.train(gold, folds, config.infixes),
            Caser.train(gold, folds),
            Marker.train(gold, folds),
            Attacher.train(gold, folds, sentences, queries.tagged(config.separable)),
        )
        if not config.guessing:
            return cls(config, steps, listed, None)
        examples = solved_in(config, data, readings, fitting) if for_guesser is None else for_guesser
        return cls(config, steps, listed, train_guesser(config.guessing.guesser, examples, listed))

    def lemmatize(self, readings: Readings, fitting: Ints) -> Lemmas:
        config, steps, known = self._config, self._steps, self._known
        queries, words = Queries.of(readings, fitting, config.marks)
        inflected = queries.take(np.flatnonzero(queries.inflects))
        lower = Text(self._choose(inflected))
        plain = steps.caser(inflected, lower, known)
        marked = steps.marker(inflected, plain, lower.hashes, known) if config.marks else plain
        plain = _with_hyphens_after_numbers(inflected, plain)
        plain, marked = (
            pc.replace_with_mask(queries.forms, queries.inflects, new) for new in (plain, marked)
        )
        lemmas = Lemmas(plain, marked, words)
        if not config.separable:
            return lemmas
        return self._attach(lemmas, Sentences(queries, words, readings.batch.bounds))

    def _choose(self, queries: Queries) -> pa.StringArray:
        if self._guessing and self._guessing.config.alone:
            return self._guessing.alone(queries)
        ranked, is_new = self._steps.chooser(queries, self._known, self._config.infixes)
        return self._guessing.after(queries, ranked, is_new) if self._guessing else ranked.best()

    def _attach(self, lemmas: Lemmas, text: Sentences) -> Lemmas:
        queries, words = text.queries, lemmas.words.copy()
        verbs = np.flatnonzero((queries.tagged(self._config.separable) & queries.inflects)[words])
        at = self._steps.attacher(text, verbs, lemmas.plain.take(words[verbs]), self._known)
        verbs, particles = verbs[at != verbs], queries.lower.strings.take(words[at[at != verbs]])
        plain, marked = (
            pa.concat_arrays([old, pc.binary_join_element_wise(particles, old.take(words[verbs]), mark)])
            for old, mark in ((lemmas.plain, ""), (lemmas.marked, self._config.marks[:1]))
        )
        words[verbs] = len(queries) + np.arange(len(verbs))
        return Lemmas(plain, marked, words)

    def save(self, folder: Path) -> None:
        storing.save(self._steps, folder / _STEPS)
        self._known.wordlist.save(folder / _WORDLIST)
        if self._guessing:
            self._guessing.guesser.save(folder)

    @classmethod
    def load(cls, config: CascadeConfig, folder: Path, device: str = "cpu") -> Self:
        guesser = load_guesser(config.guessing.guesser, folder, device) if config.guessing else None
        return cls(config, storing.load(Steps, folder / _STEPS), Wordlist.load(folder / _WORDLIST), guesser)


def _with_hyphens_after_numbers(queries: Queries, plain: pa.StringArray) -> pa.StringArray:
    """`5-aastase` has the marked lemma `5_aastane`, but people search for `5-aastane`."""
    hyphenated = queries.lower.bytes[queries.lower.starts] <= ord("9")
    hyphenated[hyphenated] = pc.match_substring_regex(queries.forms.filter(hyphenated), r"^[\d,.]+-\pL")
    mended = pc.replace_substring_regex(plain.filter(hyphenated), r"^([\d,.]*\d)(\pL)", r"\1-\2")
    return pc.replace_with_mask(plain, hyphenated, mended)
