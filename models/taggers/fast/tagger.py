"""Tags with the default network's weights, at a fraction of its cost and without torch."""

from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from morphray.models.base.arrays import Ints, bounds_of, ranges, renumbered
from morphray.models.base.table import TypeTable
from morphray.models.data.batch import Batch, WordTypes
from morphray.models.data.tagging import Tagging
from morphray.models.taggers.config import SHORTLIST_FILE
from morphray.models.taggers.default.features import FeatureBags, FeatureVocabulary
from morphray.models.taggers.fast import kernels
from morphray.models.taggers.fast.kernels import GATE_UNIT
from morphray.models.taggers.fast.quantized import BYTE_TOP, TOP, Floats, QuantizedLinear, Shorts
from morphray.models.taggers.files import TAGGER_WEIGHTS_FILE, TaggerTables, read_tables, read_weights
from morphray.models.taggers.tagset import Tagset
from morphray.models.taggers.windows import Windows

if TYPE_CHECKING:
    from morphray.models.taggers.default.network import DefaultInputs

Weights = dict[str, Floats]

_WORDS_AT_ONCE = 1 << 17
"""Each of their types has a share of the gates, which takes 2 kB."""
_SENTENCES_AT_ONCE, _TYPES_AT_ONCE = 48, 240
"""Their results stay in the processor's cache until the next step."""
_ALARM_MARGIN = 4.0
"""The shortlist's alarm goes off when one of its scores comes this close to the best listed tag's."""


class FastTagger:
    def __init__(self, tables: TaggerTables, weights: Weights, shortlist: Weights | None = None) -> None:
        self._tagset = tables.tagset
        self._types = _TypeVectors(FeatureVocabulary(tables.known), weights)
        self._context = _Context(weights, self._types.unit)
        self._decoder = _Decoder(tables.tagset, weights, shortlist)

    @classmethod
    def load(cls, folder: Path) -> Self:
        shortlist = load_file(folder / SHORTLIST_FILE) if (folder / SHORTLIST_FILE).exists() else None
        return cls(read_tables(folder), read_weights(folder / TAGGER_WEIGHTS_FILE), shortlist)

    def tag(self, batch: Batch) -> Tagging:
        return self._tag(self._types.lookup(batch.types), batch.words, batch.bounds)

    def tag_inputs(self, inputs: "DefaultInputs", words: Ints, bounds: Ints) -> Tagging:
        return self._tag(self._types.encode(inputs.bags), words, bounds)

    def _tag(self, vectors: Shorts, types: Ints, bounds: Ints) -> Tagging:
        windows = Windows.of(bounds)
        columns: list[NDArray[Any]] = [
            np.empty(len(types), kind) for kind in (np.int64, np.int64, np.float32)
        ]
        for group in windows.slices(_WORDS_AT_ONCE):
            group = windows.longest_first(group)
            positions, owners = (
                ranges(windows.starts[group], windows.lengths[group]),
                group.repeat(windows.lengths[group]),
            )
            used, words = renumbered(types[positions], len(vectors))
            found = self._tag_windows(vectors[used], words, bounds_of(windows.lengths[group]))
            in_core = (positions >= windows.core_starts[owners]) & (positions < windows.core_ends[owners])
            for column, values in zip(columns, found, strict=True):
                column[positions[in_core]] = values[in_core]
        return Tagging.of(self._tagset.tags, self._tagset.xpos, *columns)

    def _tag_windows(self, vectors: Shorts, words: Ints, bounds: Ints) -> list[NDArray[np.number]]:
        """Each word's tag, XPOS and confidence, in windows that lie end to end, the longest first."""
        context, found = self._context, []
        shares = np.empty((len(vectors), len(context.gates.bias)), np.int16)  # NumPy asks for huge pages
        kernels.project(context.gates, vectors, shares)
        for first, last in pairwise([*range(0, len(bounds) - 1, _SENTENCES_AT_ONCE), len(bounds) - 1]):
            some = words[bounds[first] : bounds[last]], bounds[first : last + 1] - bounds[first]
            states = kernels.encode(
                context.forwards, context.backwards, context.merge, vectors, shares, *some
            )
            found.append(self._decoder(states))
        return [np.concatenate(parts) for parts in zip(*found, strict=True)]


class _TypeVectors:
    """The type encoder. Its vectors are whole numbers, in which 1 stands for `unit`."""

    def __init__(self, vocabulary: FeatureVocabulary, weights: Weights) -> None:
        self._vocabulary, self._embeddings = vocabulary, weights["types.embeddings.weight"]
        if len(vocabulary) != len(self._embeddings):
            raise ValueError("its features and their embeddings differ in number")
        self._widen, self._narrow = (
            QuantizedLinear.of(weights[f"types.mix.{n}.weight"], weights[f"types.mix.{n}.bias"])
            for n in (1, 3)
        )
        gain, bias = weights["types.mix.4.weight"], weights["types.mix.4.bias"]
        self.unit = float((np.abs(gain) * len(gain) ** 0.5 + np.abs(bias)).max()) / TOP
        self._gain, self._bias = gain / self.unit, bias / self.unit
        self._table = TypeTable(value_bytes=2 * len(gain))

    def lookup(self, types: WordTypes) -> Shorts:
        """[types, type_width]"""
        vectors = self._table.numbers(
            types.keys, np.int16, lambda new: self.encode(self._vocabulary.bags(types, new))
        )
        return vectors.reshape(-1, len(self._gain))

    def encode(self, bags: FeatureBags) -> Shorts:
        vectors = np.empty((len(bags.of_types), len(self._gain)), np.int16)
        for first in range(0, len(vectors), _TYPES_AT_ONCE):
            some = slice(first, first + _TYPES_AT_ONCE)
            sums = kernels.embed(self._embeddings, bags.features, bags.bounds, bags.of_types[some])
            mixed = kernels.linear(self._narrow, np.maximum(kernels.linear(self._widen, sums), 0))
            kernels.layer_norm(mixed, self._gain, self._bias, vectors[some])
        return vectors


class _Context:
    """The weights of the biLSTM and of the layer after it, scaled for the kernels' whole numbers."""

    def __init__(self, weights: Weights, type_unit: float) -> None:
        type_width, width = (weights[f"context.weight_{name}_l0"].shape[1] for name in ("ih", "hh"))
        halved = np.repeat([0.5, 0.5, 1, 0.5], width)  # the kernel makes a sigmoid from tanh(x / 2)

        def both(name: str) -> NDArray[np.float64]:
            """[directions, gates, ...]"""
            return np.stack([(weights[f"context.{name}_l0{way}"].T * halved).T for way in ("", "_reverse")])

        self.forwards, self.backwards = (QuantizedLinear.for_bytes(w / BYTE_TOP) for w in both("weight_hh"))
        bias = both("bias_ih") + both("bias_hh") + [self.forwards.bias, self.backwards.bias]
        self.gates = QuantizedLinear.of(
            both("weight_ih").reshape(-1, type_width) * type_unit / GATE_UNIT, bias.ravel() / GATE_UNIT
        )
        units = np.repeat([type_unit, 1 / TOP], [type_width, 2 * width])
        self.merge = QuantizedLinear.of(weights["merge.weight"] * units, weights["merge.bias"])


class _Decoder:
    """Scores the shortlist's tags, and all tags only for the words that set off its alarm."""

    def __init__(self, tagset: Tagset, weights: Weights, shortlist: Weights | None) -> None:
        parts = tagset.parts().astype(np.float64)  # its sums of 16-bit weights are exact in any order
        vectors = weights["decoder.tag_vectors"] + parts @ weights["decoder.part_vectors"]
        bias = weights["decoder.bias"]
        self._all_tags = QuantizedLinear.of(vectors, bias)
        self._xpos_by_tag = (parts @ weights["decoder.xpos_by_part"]).astype(np.float32)
        self._listed = shortlist["tags"].astype(np.int64) if shortlist else np.arange(len(bias))
        layers: list[tuple[NDArray[Any], Floats]] = [(vectors[self._listed], bias[self._listed])]
        layers += [(shortlist["alarm_vectors"], shortlist["alarm_bias"])] if shortlist else []
        layers += [(weights["decoder.xpos_by_state.weight"], weights["decoder.xpos_by_state.bias"])]
        self._first_pass = QuantizedLinear.of(*map(np.concatenate, zip(*layers, strict=True)))

    def __call__(self, states: Floats) -> tuple[Ints, Ints, Floats]:
        """Each word's tag, XPOS and confidence."""
        n_listed, n_xpos = len(self._listed), self._xpos_by_tag.shape[1]
        scores = kernels.linear(self._first_pass, states)  # [words, listed tags + alarms + XPOS]
        places, confidence = kernels.choose(scores, n_listed)
        tags, (rows, xpos) = self._listed[places], np.empty((2, len(states)), np.int64)
        n_doubts = kernels.find_doubts(
            scores, places, n_listed, scores.shape[1] - n_xpos, _ALARM_MARGIN, rows
        )
        if len(doubtful := rows[:n_doubts]):
            all_scores = kernels.linear(self._all_tags, states[doubtful])
            tags[doubtful], confidence[doubtful] = kernels.choose(all_scores, all_scores.shape[1])
        kernels.choose_xpos(scores, self._xpos_by_tag, tags, xpos)
        return tags, xpos, confidence
