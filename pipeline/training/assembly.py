"""The rest of a model, trained around its tagger."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import marisa_trie

from morphray.models.config import LEXICON_FILE, SEEN_FILE, ModelConfig
from morphray.models.fit import Fit
from morphray.models.lemmatizers.cascade import Cascade
from morphray.models.model import Model
from morphray.models.taggers.config import AnyTaggerConfig
from morphray.models.taggers.neural import NeuralTagger
from morphray.models.tags import Readings
from morphray.models.training.sources import Example
from morphray.pipeline.training.data import Material
from morphray.pipeline.training.recipe import Recipe


@dataclass(frozen=True)
class Assembly:
    recipe: Recipe
    material: Material
    wordlist: Sequence[str]
    lexicon: bytes | None = None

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
        Model(whole, tagger, fit, lemmatizer).save(folder)
        marisa_trie.Trie(data.batch.forms.to_pylist()).save(str(folder / SEEN_FILE))
        if self.lexicon is not None:
            (folder / LEXICON_FILE).write_bytes(self.lexicon)
