"""The rest of a model, trained around its tagger."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import marisa_trie

from morphray.models import store
from morphray.models.config import SEEN_FILE, ModelConfig
from morphray.models.fit import Fit
from morphray.models.lemmatizers.cascade import Cascade
from morphray.models.lemmatizers.config import CascadeConfig
from morphray.models.lemmatizers.guessers.base import GUESSER_FILES
from morphray.models.model import Model
from morphray.models.taggers.config import AnyTaggerConfig
from morphray.models.taggers.fast.tagger import FastTagger
from morphray.models.taggers.neural import NeuralTagger
from morphray.models.tags import Readings
from morphray.models.training.sources import Example
from morphray.pipeline.analysers.hints import Hints
from morphray.pipeline.training.data import Material
from morphray.pipeline.training.recipe import Recipe


@dataclass(frozen=True)
class Assembly:
    recipe: Recipe
    material: Material
    wordlist: Sequence[str]
    analyser_files: Sequence[Path] = ()

    def save(
        self, config: AnyTaggerConfig, tagger: NeuralTagger, gold: Sequence[Example], folder: Path
    ) -> None:
        recipe = self.recipe
        data = self.material.labelled(gold)
        readings = Readings.of(data.batch, data.tagging() or tagger.complete(data))
        fit = Fit.train(readings)
        lemmatizer = Cascade.train(recipe.lemmatizer, data, readings, fit(readings), self.wordlist)
        whole = ModelConfig(
            lang=recipe.lang, analyser=recipe.analyser, tagger=config, lemmatizer=recipe.lemmatizer
        )
        folder.mkdir(exist_ok=True)
        stored = FastTagger.fitted(tagger, data.batch) if FastTagger.suits(tagger) else tagger
        Model(whole, stored, fit, lemmatizer).save(folder)
        marisa_trie.Trie(data.batch.forms.to_pylist()).save(str(folder / SEEN_FILE))
        for path in self.analyser_files:
            shutil.copy(path, folder)


def replace_lemmatizer(
    kept: Path, config: CascadeConfig, gold: Sequence[Example], wordlist: Sequence[str], folder: Path
) -> None:
    """Copy the model in `kept` to `folder`, with a lemmatizer that is trained on the examples' own tags."""
    old = Model.load(kept)
    data = Material(Hints(old.config.analyser, kept), []).labelled(gold)
    tagging = data.tagging() or NeuralTagger.load(old.config.tagger, kept).complete(data)
    readings = Readings.of(data.batch, tagging)
    shutil.copytree(
        kept, folder, ignore=shutil.ignore_patterns(*GUESSER_FILES), copy_function=shutil.copyfile
    )
    Cascade.train(config, data, readings, old.fit(readings), wordlist).save(folder)
    old.config.model_copy(update={"lemmatizer": config}).save(folder)
    marisa_trie.Trie([*store.seen_forms(kept), *data.batch.forms.to_pylist()]).save(str(folder / SEEN_FILE))
