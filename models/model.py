"""A model: analysed sentences in; tags, selected analyses and lemmas out."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from safetensors import SafetensorError

from morphray.models.base.arrays import Ints
from morphray.models.base.errors import MorphrayError
from morphray.models.config import ModelConfig
from morphray.models.data.batch import Batch
from morphray.models.data.tags import Readings, Tagging
from morphray.models.lemmatizers.base import Lemmas, Lemmatizer
from morphray.models.lemmatizers.cascade import Cascade
from morphray.models.lemmatizers.selector import AnalysisSelector
from morphray.models.taggers.base import Tagger
from morphray.models.taggers.fast.tagger import fastest
from morphray.models.taggers.neural import NeuralTagger


@dataclass(frozen=True)
class Annotation:
    tagging: Tagging
    lemmas: Lemmas
    analyses: Ints  # [words], into the batch's flattened analyses, or -1


@dataclass(frozen=True)
class Model:
    config: ModelConfig
    tagger: Tagger
    selector: AnalysisSelector
    lemmatizer: Lemmatizer

    @classmethod
    def load(cls, folder: Path, device: str = "cpu") -> Self:
        config = ModelConfig.load(folder)
        try:
            with torch.autocast("cpu", enabled=False):  # a caller may have it on
                tagger = fastest(NeuralTagger.load(config.tagger, folder, device), folder)
            return cls(
                config, tagger, AnalysisSelector.load(folder), Cascade.load(config.lemmatizer, folder, device)
            )
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise MorphrayError(f"the model in {folder} is incomplete or damaged: {error}") from None

    def save(self, folder: Path) -> None:
        for part in (self.tagger, self.selector, self.lemmatizer, self.config):
            part.save(folder)

    def annotate(self, batch: Batch) -> Annotation:
        with torch.autocast("cpu", enabled=False):
            tagging = self.tagger.tag(batch)
            readings = Readings.of(batch, tagging)
            selected = self.selector(readings)
            return Annotation(
                tagging, self.lemmatizer.lemmatize(readings, selected), selected[readings.words]
            )
