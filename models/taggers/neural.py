"""A network as a tagger: made for some data, run over whole batches, saved and loaded."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from morphray.models.base.arrays import Ints
from morphray.models.base.batching import BatchSizer, padded_batches
from morphray.models.base.devices import to_device
from morphray.models.data.batch import Batch
from morphray.models.data.labels import LabelledBatch
from morphray.models.data.tagging import Tagging
from morphray.models.taggers.config import AnyTaggerConfig
from morphray.models.taggers.decoder import Targets
from morphray.models.taggers.default.network import DefaultNetwork
from morphray.models.taggers.files import TAGGER_WEIGHTS_FILE, TaggerTables, read_tables, write_tables
from morphray.models.taggers.interface import Predictor, TaggingNetwork, TypeCosts
from morphray.models.taggers.paper.network import PaperNetwork
from morphray.models.taggers.weights import load_weights, save_weights
from morphray.models.taggers.windows import Windows

T = TypeVar("T")
Known = Callable[[Ints], Targets | None]
"""From positions of words to what is known of their tags."""

NETWORKS: dict[str, type[TaggingNetwork[Any]]] = {"default": DefaultNetwork, "paper": PaperNetwork}
"""The network of each kind of config. No other code outside `paper/` knows of the tagging paper's models."""

_CPU_WORDS, _GPU_WORDS = 2048, 32_768
"""As many as keep a CPU within its cache, or a GPU busy. A pretrained encoder takes a quarter."""


class NeuralTagger:
    def __init__(self, network: TaggingNetwork[Any]) -> None:
        self.network, self._sizer = network, BatchSizer()

    @classmethod
    def untrained(cls, config: AnyTaggerConfig, data: LabelledBatch) -> Self:
        return cls(NETWORKS[config.kind].untrained(config, data))

    @classmethod
    def load(cls, config: AnyTaggerConfig, folder: Path, device: str = "cpu") -> Self:
        tagset, known = read_tables(folder)
        network = NETWORKS[config.kind].empty(config, known, tagset, folder)
        load_weights(network, folder / TAGGER_WEIGHTS_FILE)
        return cls(network.to(device))

    def save(self, folder: Path) -> None:
        write_tables(TaggerTables(self.network.tagset, self.network.known), folder)
        save_weights(self.network, folder / TAGGER_WEIGHTS_FILE)
        if self.network.pretrained:
            self.network.pretrained.save(folder)

    def tag(self, batch: Batch) -> Tagging:
        return self.tag_inputs(self.network.inputs(batch), batch.words, batch.bounds)

    def complete(self, data: LabelledBatch) -> Tagging:
        """The labels' own tags, with whatever they leave unknown filled in."""
        batch = data.batch
        return self.tag_inputs(self.network.inputs(batch), batch.words, batch.bounds, self.targets(data))

    def tag_inputs(
        self, inputs: TypeCosts, words: Ints, bounds: Ints, known: Known = lambda _: None
    ) -> Tagging:
        """From the network's inputs for the types, which another process may have built."""
        if not len(words):
            return Tagging([], np.zeros(0, np.int64), np.zeros(0, np.float32))
        network = self.network

        def work(n_words: int) -> Tagging:
            predictor = network.predictor(inputs)
            tags, xpos, confidence = self.predict(predictor, inputs, words, bounds, n_words, known)
            names, tags = network.name_tags(tags)
            return Tagging.of(
                names, network.tagset.xpos, *(c.cpu().numpy() for c in (tags, xpos, confidence))
            )

        return self._run(work)

    def targets(self, data: LabelledBatch) -> Callable[[Ints], Targets]:
        """A function from positions of words to what their labels allow."""
        tagset, device = self.network.tagset, self.network.device
        allowed = torch.as_tensor(tagset.allowed(data.labels), device=device)
        xpos = torch.as_tensor(tagset.number_xpos(data.labels), device=device)

        def at(positions: Ints) -> Targets:
            labels = to_device(data.words[positions.ravel()], device)
            return Targets(allowed.index_select(0, labels), xpos.index_select(0, labels))

        return at

    def n_best(self, batch: Batch, n: int) -> list[NDArray[Any]]:
        """The numbers of each word's likeliest tags, of their XPOS, and their probabilities: [words, n]."""
        network = self.network
        assert isinstance(network, DefaultNetwork)
        inputs = network.inputs(batch)

        def work(n_words: int) -> list[NDArray[Any]]:
            found = self.predict(network.predictor(inputs, n), inputs, batch.words, batch.bounds, n_words)
            return [column.cpu().numpy() for column in found]

        return self._run(work)

    def predict(
        self,
        predictor: Predictor,
        inputs: TypeCosts,
        words: Ints,
        bounds: Ints,
        n_words: int,
        known: Known = lambda _: None,
    ) -> list[Tensor]:
        """Each word's tag, XPOS and confidence, on the device. Each batch has `n_words` with its padding."""
        windows = Windows.of(bounds)
        order = windows.longest_first(np.argsort(windows.totals(inputs.costs[words]), kind="stable"))
        places, n_done, predictions = np.empty(len(words), np.int64), 0, []
        for rows in padded_batches(windows.lengths[order], n_words):
            positions, in_core = windows.positions(group := order[rows]), windows.in_core(group)
            predictions.append(predictor(words[positions], windows.lengths[group], known(positions)))
            places[positions[in_core]] = n_done + np.flatnonzero(in_core)
            n_done += positions.size
        at = to_device(places, self.network.device)
        return [torch.cat(parts).index_select(0, at) for parts in zip(*predictions, strict=True)]

    def _run(self, work: Callable[[int], T]) -> T:
        n_words = _CPU_WORDS if self.network.eval().device.type == "cpu" else _GPU_WORDS
        return self._sizer.run(work, n_words // (4 if self.network.pretrained else 1))


def load_input_builder(config: AnyTaggerConfig, folder: Path) -> Callable[[Batch], TypeCosts]:
    return NETWORKS[config.kind].input_builder(config, read_tables(folder), folder)


def window_costs(windows: Windows, inputs: TypeCosts, batch: Batch) -> Ints:
    return windows.totals(inputs.costs[batch.words])
