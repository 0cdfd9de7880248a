"""A network as a tagger: made for some data, run over whole batches, saved and loaded."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints, bounds_of
from morphray.models.base.devices import to_device
from morphray.models.data.batch import Batch
from morphray.models.data.labels import LabelledBatch
from morphray.models.data.tags import Tag, Tagging
from morphray.models.taggers.config import AnyTaggerConfig
from morphray.models.taggers.decoder import Targets
from morphray.models.taggers.default.network import DefaultNetwork
from morphray.models.taggers.interface import Predictor, TaggingNetwork, TypeCosts
from morphray.models.taggers.paper.network import PaperNetwork
from morphray.models.taggers.tagset import Tagset
from morphray.models.taggers.weights import load_weights, save_weights
from morphray.models.taggers.windows import Windows

NETWORKS: dict[str, type[TaggingNetwork[Any]]] = {"default": DefaultNetwork, "paper": PaperNetwork}
"""The network of each kind of config. No other code outside `paper/` knows of the tagging paper's models."""

_TABLES_FILE = "tagger.json"
_WEIGHTS_FILE = "tagger.safetensors"
_WORDS_AT_ONCE = {"cpu": 1024, "cuda": 32_768}
"""As many as keep a CPU within its cache, or a GPU busy. A pretrained encoder takes a quarter."""


class NeuralTagger:
    def __init__(self, network: TaggingNetwork[Any]) -> None:
        self.network = network

    @classmethod
    def untrained(cls, config: AnyTaggerConfig, data: LabelledBatch) -> Self:
        return cls(NETWORKS[config.kind].untrained(config, data))

    @classmethod
    def load(cls, config: AnyTaggerConfig, folder: Path, device: str = "cpu") -> Self:
        tables = json.loads((folder / _TABLES_FILE).read_bytes())
        tagset = Tagset([(upos, feats) for upos, feats in tables["tags"]], tables["xpos"])
        network = NETWORKS[config.kind].empty(config, tables["features"], tagset, folder)
        load_weights(network, folder / _WEIGHTS_FILE)
        return cls(network.to(device))

    def save(self, folder: Path) -> None:
        tagset = self.network.tagset
        tables = {"tags": tagset.tags, "xpos": tagset.xpos, "features": self.network.known}
        (folder / _TABLES_FILE).write_text(
            json.dumps(tables, ensure_ascii=False, separators=(",", ":")), "utf-8"
        )
        save_weights(self.network, folder / _WEIGHTS_FILE)
        if self.network.pretrained:
            self.network.pretrained.save(folder)

    def tag(self, batch: Batch) -> Tagging:
        return self._tag(batch, lambda _: None)

    def complete(self, data: LabelledBatch) -> Tagging:
        """The labels' own tags, with whatever they leave unknown filled in."""
        return self._tag(data.batch, self.targets(data))

    def targets(self, data: LabelledBatch) -> Callable[[Ints], Targets]:
        """A function from positions of words to what their labels allow."""
        tagset, device = self.network.tagset, self.network.device
        allowed = torch.as_tensor(tagset.allowed(data.labels), device=device)
        xpos = torch.as_tensor(tagset.number_xpos(data.labels), device=device)

        def at(positions: Ints) -> Targets:
            labels = to_device(data.words[positions.ravel()], device)
            return Targets(allowed.index_select(0, labels), xpos.index_select(0, labels))

        return at

    @torch.inference_mode()
    def n_best(self, batch: Batch, n: int) -> list[NDArray[Any]]:
        """The numbers of each word's likeliest tags, of their XPOS, and their probabilities: [words, n]."""
        network = self.network.eval()
        assert isinstance(network, DefaultNetwork)
        inputs = network.inputs(batch)
        return self._predict(batch, inputs, network.predictor(inputs, n), lambda _: None)

    @torch.inference_mode()
    def _tag(self, batch: Batch, known: Callable[[Ints], Targets | None]) -> Tagging:
        network = self.network.eval()
        if not len(batch.words):
            return Tagging([], np.zeros(0, np.int64), np.zeros(0, np.float32))
        inputs = network.inputs(batch)
        predictor = network.predictor(inputs)
        tags, xpos, confidence = self._predict(batch, inputs, predictor, known)
        return Tagging(*named(predictor.tags, network.tagset.xpos, tags, xpos), confidence)

    def _predict(
        self, batch: Batch, inputs: TypeCosts, predictor: Predictor, known: Callable[[Ints], Targets | None]
    ) -> list[NDArray[Any]]:
        windows = Windows.of(batch.bounds)
        order = np.argsort(window_costs(windows, inputs, batch), kind="stable")
        n_words = _WORDS_AT_ONCE[self.network.device.type] // (4 if self.network.pretrained else 1)
        places, n_done, predictions = np.empty(len(batch.words), np.int64), 0, []
        for group in windows.batches(order, n_words):
            positions, in_core = windows.positions(group), windows.in_core(group)
            predictions.append(predictor.predict(batch.words[positions], known(positions)))
            places[positions[in_core]] = n_done + np.flatnonzero(in_core)
            n_done += positions.size
        # Only now, as reading a result makes the CPU wait for the GPU.
        return [torch.cat(parts).cpu().numpy()[places] for parts in zip(*predictions, strict=True)]


def named(
    names: list[tuple[str, str]], xpos_names: list[str], tags: Ints, xpos: Ints
) -> tuple[list[Tag], Ints]:
    """The distinct whole tags that these numbers stand for, and each word's."""
    pairs, words = np.unique(tags * len(xpos_names) + xpos, return_inverse=True)
    numbers = (divmod(pair, len(xpos_names)) for pair in pairs.tolist())
    return [Tag(names[t][0], xpos_names[x], names[t][1]) for t, x in numbers], words


def window_costs(windows: Windows, inputs: TypeCosts, batch: Batch) -> Ints:
    totals = bounds_of(inputs.costs[batch.words])
    return totals[windows.ends] - totals[windows.starts]
