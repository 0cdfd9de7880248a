"""The rest of a model, trained around its tagger."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import marisa_trie

from morphray.models import store
from morphray.models.config import SEEN_FILE, ModelConfig
from morphray.models.data.labels import Labelled
from morphray.models.data.tags import Readings
from morphray.models.lemmatizers.cascade import Cascade
from morphray.models.lemmatizers.guessers.base import GUESSER_FILES
from morphray.models.lemmatizers.selector import AnalysisSelector
from morphray.models.lemmatizers.steps.voting import guesser_examples
from morphray.models.model import Model
from morphray.models.taggers.config import AnyTaggerConfig
from morphray.models.taggers.fast.tagger import FastTagger
from morphray.models.taggers.neural import NeuralTagger
from morphray.models.training.sources import Example
from morphray.pipeline.training.data import Material
from morphray.pipeline.training.recipe import Recipe


@dataclass(frozen=True)
class Assembly:
    recipe: Recipe
    material: Material
    wordlist: Sequence[str]
    analyser_files: Sequence[Path] = ()
    jackknifed: Sequence[Example] = ()
    """What the guesser learns from, if not the gold examples."""

    def save(
        self, config: AnyTaggerConfig, tagger: NeuralTagger, gold: Sequence[Example], folder: Path
    ) -> None:
        recipe = self.recipe
        data, readings = self._read(gold, tagger)
        selector = AnalysisSelector.train(readings)
        whole = ModelConfig(
            lang=recipe.lang, analyser=recipe.analyser, tagger=config, lemmatizer=recipe.lemmatizer
        )
        folder.mkdir(exist_ok=True)
        stored = FastTagger.fitted(tagger, data.batch) if FastTagger.suits(tagger) else tagger
        Model(whole, stored, selector, self._lemmatizer(data, readings, tagger, selector)).save(folder)
        marisa_trie.Trie(data.batch.forms.to_pylist()).save(str(folder / SEEN_FILE))
        for path in self.analyser_files:
            shutil.copy(path, folder)

    def save_with_tagger_of(self, kept: Path, gold: Sequence[Example], folder: Path) -> None:
        """A copy of the model in `kept`, with a new lemmatizer."""
        old = Model.load(kept)
        tagger = NeuralTagger.load(old.config.tagger, kept)
        data, readings = self._read(gold, tagger)
        shutil.copytree(kept, folder, False, shutil.ignore_patterns(*GUESSER_FILES), shutil.copyfile)
        self._lemmatizer(data, readings, tagger, old.selector).save(folder)
        old.config.model_copy(update={"lemmatizer": self.recipe.lemmatizer}).save(folder)
        seen = [*store.seen_forms(kept), *data.batch.forms.to_pylist()]
        marisa_trie.Trie(seen).save(str(folder / SEEN_FILE))

    def _read(self, examples: Sequence[Example], tagger: NeuralTagger) -> tuple[Labelled, Readings]:
        data = self.material.labelled(examples)
        return data, Readings.of(data.batch, data.tagging() or tagger.complete(data))

    def _lemmatizer(
        self, data: Labelled, readings: Readings, tagger: NeuralTagger, selector: AnalysisSelector
    ) -> Cascade:
        config, for_guesser = self.recipe.lemmatizer, None
        if self.jackknifed:
            retagged, as_retagged = self._read(self.jackknifed, tagger)
            for_guesser = guesser_examples(config, retagged, as_retagged, selector(as_retagged))
        return Cascade.train(config, data, readings, selector(readings), self.wordlist, for_guesser)
