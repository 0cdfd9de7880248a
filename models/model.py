"""A model: a list of layers, each of which adds some fields to every word.

A new kind of annotation is a subclass of `Layer` with an entry in `LAYERS`. The output's schema follows.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from safetensors import SafetensorError

from morphray.models.base.arrays import Ints
from morphray.models.base.errors import MorphrayError
from morphray.models.base.matmul import HAS_INT8_MATMUL
from morphray.models.config import ModelConfig
from morphray.models.data.batch import Batch
from morphray.models.data.tags import Readings, Tag, Tagging
from morphray.models.lemmatizers.base import Lemmas, Lemmatizer
from morphray.models.lemmatizers.cascade import Cascade
from morphray.models.lemmatizers.selector import AnalysisSelector
from morphray.models.taggers.fast.integers import has_vnni
from morphray.models.taggers.fast.tagger import FastTagger, fastest
from morphray.models.taggers.interface import Tagger
from morphray.models.taggers.neural import NeuralTagger


@dataclass
class Annotation:
    """What the layers have found in a batch. Each reads the results of those before it, and adds its own."""

    batch: Batch
    columns: dict[str, pa.Array] = field(default_factory=dict)  # [words], for each field so far
    tagging: Tagging = field(init=False)
    readings: Readings = field(init=False)
    selected: Ints = field(init=False)  # [readings], into the batch's flattened analyses, or -1
    lemmas: Lemmas = field(init=False)

    def set_tagging(self, tagging: Tagging) -> None:
        self.tagging = tagging
        for name in Tag._fields:
            values = pa.array([getattr(tag, name) for tag in tagging.tags], pa.string())
            self.columns[name] = values.take(tagging.words)
        # Further digits are noise, and would double the size of the output.
        self.columns["confidence"] = pa.array(np.round(tagging.confidence, 2))

    def set_lemmas(self, lemmas: Lemmas) -> None:
        self.lemmas = lemmas
        self.columns["lemma"] = lemmas.plain.take(lemmas.words)
        self.columns["lemma_marked"] = lemmas.marked.take(lemmas.words)


class Saveable(Protocol):
    def save(self, folder: Path) -> None: ...


C = TypeVar("C", bound=Saveable)


class Layer(ABC, Generic[C]):
    """One kind of annotation, made by a trained component such as a tagger."""

    def __init__(self, config: ModelConfig, component: C) -> None:
        self.config, self.component = config, component

    @staticmethod
    @abstractmethod
    def load(config: ModelConfig, folder: Path, device: str) -> C | None:
        """The component in a model folder; None if the model does without this layer."""

    @abstractmethod
    def fields(self) -> dict[str, pa.DataType]:
        """What it adds to each word of the output."""

    @abstractmethod
    def annotate(self, annotation: Annotation) -> None:
        """Add a column for each field."""


class TaggerLayer(Layer[Tagger]):
    @staticmethod
    def load(config: ModelConfig, folder: Path, device: str) -> Tagger:
        return fastest(NeuralTagger.load(config.tagger, folder, device), folder)

    def fields(self) -> dict[str, pa.DataType]:
        return dict.fromkeys(Tag._fields, pa.string()) | {"confidence": pa.float32()}

    def annotate(self, annotation: Annotation) -> None:
        tagging = self.component.tag(annotation.batch)
        annotation.set_tagging(replace(tagging, confidence=self.config.calibration(tagging.confidence)))


class AnalysisLayer(Layer[AnalysisSelector]):
    """Selects the analysis that fits each tag. Only Vabamorf's are worth a field of their own."""

    _VABAMORF = pa.struct(dict.fromkeys(["root", "ending", "clitic", "pos", "form"], pa.string()))

    @staticmethod
    def load(config: ModelConfig, folder: Path, device: str) -> AnalysisSelector:
        return AnalysisSelector.load(folder)

    def fields(self) -> dict[str, pa.DataType]:
        return {"vabamorf": self._VABAMORF} if self.config.analyser.startswith("vabamorf") else {}

    def annotate(self, annotation: Annotation) -> None:
        annotation.readings = Readings.of(annotation.batch, annotation.tagging)
        annotation.selected = self.component(annotation.readings)
        if self.fields():
            chosen = annotation.selected[annotation.readings.words]
            analyses = self._as_vabamorf(annotation.batch.analyses.flatten())
            annotation.columns["vabamorf"] = analyses.take(pa.array(chosen, mask=chosen < 0))

    def _as_vabamorf(self, analyses: pa.StructArray) -> pa.StructArray:
        tags = pc.dictionary_encode(analyses.field("tags"))
        parts = [tag.split(":") for tag in tags.dictionary.to_pylist()]
        pos = pa.array([part[0] for part in parts], pa.string()).take(tags.indices)
        form = pa.array([" ".join(part[1:]) for part in parts], pa.string()).take(tags.indices)
        columns = [analyses.field("root"), analyses.field("ending"), analyses.field("clitic"), pos, form]
        return pa.StructArray.from_arrays(columns, type=self._VABAMORF)


class LemmaLayer(Layer[Lemmatizer]):
    @staticmethod
    def load(config: ModelConfig, folder: Path, device: str) -> Lemmatizer:
        return Cascade.load(config.lemmatizer, folder, device)

    def fields(self) -> dict[str, pa.DataType]:
        return {"lemma": pa.string(), "lemma_marked": pa.string()}

    def annotate(self, annotation: Annotation) -> None:
        annotation.set_lemmas(self.component.lemmatize(annotation.readings, annotation.selected))


LAYERS: list[type[Layer[Any]]] = [TaggerLayer, AnalysisLayer, LemmaLayer]
"""In the order in which they run."""


class Model:
    """`components` are those of `LAYERS`, in order."""

    def __init__(self, config: ModelConfig, *components: Saveable | None, device: str = "cpu") -> None:
        self.config, self._device = config, device
        pairs = zip(LAYERS, components, strict=True)
        self.layers = [kind(config, component) for kind, component in pairs if component is not None]
        self.word_schema = pa.schema([pair for layer in self.layers for pair in layer.fields().items()])

    @classmethod
    def load(cls, folder: Path, device: str = "cpu") -> Self:
        config = ModelConfig.load(folder)
        try:
            with torch.autocast("cpu", enabled=False):  # a caller may have it on
                return cls(config, *(kind.load(config, folder, device) for kind in LAYERS), device=device)
        except torch.OutOfMemoryError:
            raise MorphrayError(f"the model does not fit into the free memory of {device}") from None
        except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
            raise MorphrayError(f"the model in {folder} is incomplete or damaged: {error}") from None

    def save(self, folder: Path) -> None:
        for layer in self.layers:
            layer.component.save(folder)
        self.config.save(folder)

    def annotate(self, batch: Batch) -> Annotation:
        annotation = Annotation(batch)
        with torch.autocast("cpu", enabled=False):
            for layer in self.layers:
                layer.annotate(annotation)
        return annotation

    @property
    def tagger(self) -> Tagger:
        return self._component(TaggerLayer)

    @property
    def selector(self) -> AnalysisSelector:
        return self._component(AnalysisLayer)

    @property
    def arithmetic(self) -> str:
        """How it computes here. Each way rounds differently, which changes about one tag in a thousand."""
        if torch.device(self._device).type != "cpu":
            return "gpu"
        if self.config.tagger.kind == "default" and self.config.tagger.pretrained:
            return "int8" if HAS_INT8_MATMUL else "float32"
        return "int8" if isinstance(self.tagger, FastTagger) and has_vnni() else "float32"

    def _component(self, kind: type[Layer[C]]) -> C:
        return next(layer.component for layer in self.layers if isinstance(layer, kind))
