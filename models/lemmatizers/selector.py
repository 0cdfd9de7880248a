"""Which of a form's analyses goes with a tag.

A log-linear model gives the probability of an analyser's tag, given a UD tag, from pairs of their parts,
so it also scores tags that it never saw whole. No treebank says which analysis is right: training raises
the probability of all the analyses of a word together.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from morphray.models.base.arrays import Ints, bounds_of, owners, ranges
from morphray.models.base.hashing import HashCounts, hash_spans, hashes
from morphray.models.base.table import TypeTable
from morphray.models.data.batch import LEMMA, TAGS
from morphray.models.data.tagging import Readings
from morphray.models.data.tags import Tag
from morphray.models.lemmatizers.ranker.loglinear import first_best

Floats = NDArray[np.float32]

_PARTS_FILE, _WEIGHTS_FILE = "selector.json", "selector.safetensors"
_STEPS = 120
_LEARNING_RATE = 0.15
_DECAY = 0.3
_CACHED_TAGS, _CACHED_PAIRS = 1 << 13, 1 << 16
_TIE = 0.02
"""The weight of a lemma's log frequency: too small to outweigh a tag that fits better."""


@dataclass(frozen=True)
class AnalysisSelector:
    tag_parts: list[str]
    analysis_parts: list[str]
    weights: Floats  # [tag parts, analysis parts]
    lemmas: HashCounts

    @classmethod
    def train(cls, readings: Readings) -> Self:
        options = _AnalysisTags.of(readings)
        ours, theirs = [*map(_tag_parts, readings.tagset)], [*map(_analysis_parts, options.tagset)]
        tag_parts, analysis_parts = (sorted({p for parts in side for p in parts}) for side in (ours, theirs))
        indicators = _indicators(ours, _numbered(tag_parts)), _indicators(theirs, _numbered(analysis_parts))
        weights, chances = _learn(*indicators, readings.tags, options, _by_part_of_speech(readings, options))
        uses = np.bincount(readings.words)[options.readings] * chances
        lemmas = HashCounts.of(hashes(readings.batch.types.column(LEMMA))[options.analyses], uses)
        common = lemmas.values > 1.5
        return cls(tag_parts, analysis_parts, weights, HashCounts(lemmas.keys[common], lemmas.values[common]))

    def __call__(self, readings: Readings) -> Ints:
        """Each reading's best analysis, as an index into the flattened analyses; -1 if it has none."""
        bounds = readings.batch.types.analysis_bounds
        counts = bounds[readings.types + 1] - bounds[readings.types]
        places, rows = np.minimum(counts, 1) - 1, (counts > 1).nonzero()[0]
        keys = readings.keys[rows]
        places[rows] = self._table.numbers(keys, np.int32, lambda new: self._select(readings, rows[new]))
        return readings.analyses_at(places)

    def _select(self, readings: Readings, rows: Ints) -> NDArray[np.int32]:
        """The place of each one's best analysis among its own."""
        types, numbers, fit = readings.batch.types, readings.types[rows], self.fit
        ours, theirs = map(readings.tagset.__getitem__, readings.tags[rows].tolist()), types.tags_of(numbers)
        fits = [fit(tag, tags) for tag, own in zip(ours, theirs, strict=True) for tags in own]
        counts = types.analysis_bounds[numbers + 1] - types.analysis_bounds[numbers]
        lemmas = types.first_fields[ranges(types.analysis_bounds[numbers], counts)] + LEMMA
        data, field_bounds = types.utf8
        uses = self.lemmas[hash_spans(data, field_bounds[lemmas], field_bounds[lemmas + 1])]
        scores, bounds = np.array(fits, np.float32) + _TIE * np.log1p(uses), bounds_of(counts)
        return (first_best(scores, owners(bounds)) - bounds[:-1]).astype(np.int32)

    @cached_property
    def fit(self) -> Callable[[Tag, str], float]:
        """How well a tag goes with the best of an analysis's tags. Sums of sixty-fourths are exact."""
        rows, columns = _numbered(self.tag_parts), _numbered(self.analysis_parts)

        @lru_cache(_CACHED_TAGS)
        def weights_of(tag: Tag) -> Floats:
            weights: Floats = self.weights[
                list({rows[part] for part in _tag_parts(tag) if part in rows})
            ].sum(0)
            return weights

        @lru_cache(_CACHED_TAGS)
        def parts_of(tags: str) -> NDArray[np.bool_]:
            return _indicators(map(_analysis_parts, tags.split(" ")), columns).astype(bool)

        return lru_cache(_CACHED_PAIRS)(lambda tag, tags: float((parts_of(tags) @ weights_of(tag)).max()))

    @cached_property
    def _table(self) -> TypeTable:
        return TypeTable(value_bytes=4)

    def save(self, folder: Path) -> None:
        parts = {"tag_parts": self.tag_parts, "analysis_parts": self.analysis_parts}
        (folder / _PARTS_FILE).write_text(json.dumps(parts))
        arrays: dict[str, NDArray[np.number]] = {
            "weights": self.weights.astype(np.float16),
            "keys": self.lemmas.keys,
            "values": self.lemmas.values,
        }
        save_file(arrays, folder / _WEIGHTS_FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = load_file(folder / _WEIGHTS_FILE)
        weights = arrays.pop("weights").astype(np.float32)
        return cls(
            **json.loads((folder / _PARTS_FILE).read_bytes()), weights=weights, lemmas=HashCounts(**arrays)
        )


@dataclass(frozen=True)
class _AnalysisTags:
    """Every tag of every analysis of every reading."""

    tagset: list[str]
    readings: Ints
    analyses: Ints
    tags: Ints

    @classmethod
    def of(cls, readings: Readings) -> Self:
        types = readings.batch.types
        split = pc.split_pattern(types.column(TAGS), " ")
        tags = pc.dictionary_encode(split.flatten())
        bounds = split.offsets.to_numpy()[types.analysis_bounds]  # [types + 1], into tags
        counts = np.diff(bounds)[readings.types]
        at = ranges(bounds[readings.types], counts)
        return cls(
            tags.dictionary.to_pylist(),
            np.repeat(np.arange(len(counts)), counts),
            pc.list_parent_indices(split).to_numpy()[at],
            tags.indices.to_numpy()[at],
        )

    def normalised(self, odds: NDArray[np.number]) -> Floats:
        chances: Floats = (odds / np.bincount(self.readings, odds)[self.readings]).astype(np.float32)
        return chances


def _tag_parts(tag: Tag) -> list[str]:
    return ["", tag.upos, f"XPOS={tag.xpos}", *tag.feats.split("|")]


def _analysis_parts(tag: str) -> list[str]:
    pos, *categories = tag.split(":")
    return [pos, *(f"{owner}:{category}" for category in categories or [""] for owner in ("", pos))]


def _numbered(parts: Sequence[str]) -> dict[str, int]:
    return {part: i for i, part in enumerate(parts)}


def _indicators(tags: Iterable[list[str]], columns: dict[str, int]) -> Floats:
    rows = [[columns[part] for part in tag if part in columns] for tag in tags]
    matrix = np.zeros((len(rows), len(columns)), np.float32)
    matrix[[i for i, row in enumerate(rows) for _ in row], [column for row in rows for column in row]] = 1
    return matrix


def _by_part_of_speech(readings: Readings, options: _AnalysisTags) -> Floats:
    """Each option's probability by its part of speech alone, from expectation maximisation.

    Every Estonian passive participle is offered both as a verb and as an adjective, so only other words
    can tell which of the two goes with VERB.
    """
    ours = np.unique([tag.upos for tag in readings.tagset], return_inverse=True)[1]
    theirs = np.unique([tag.partition(":")[0] for tag in options.tagset], return_inverse=True)[1]
    cells = ours[readings.tags[options.readings]] * len(theirs) + theirs[options.tags]
    chances = np.ones(len(cells), np.float32)
    for _ in range(5):
        chances = options.normalised(np.bincount(cells, chances)[cells] + 1)
    return chances


def _learn(
    ours: Floats, theirs: Floats, tags: Ints, options: _AnalysisTags, prior: Floats
) -> tuple[Floats, Floats]:
    """The weights, by Adagrad, and each option's probability among those of its reading."""
    shape = len(ours), len(theirs)
    cells = tags[options.readings] * len(theirs) + options.tags
    weights = np.zeros((ours.shape[1], theirs.shape[1]), np.float32)
    squares = np.ones_like(weights)
    for _ in range(_STEPS):
        scores = ours @ weights @ theirs.T
        odds = np.exp(np.maximum(scores - scores.max(1, keepdims=True, initial=-np.inf), -40))
        odds /= odds.sum(1, keepdims=True)
        chances = options.normalised(odds.ravel()[cells] * prior)
        observed = np.bincount(cells, chances, odds.size).reshape(shape).astype(np.float32)
        gradient = ours.T @ (observed - odds * observed.sum(1, keepdims=True)) @ theirs - _DECAY * weights
        squares += gradient**2
        weights += _LEARNING_RATE * gradient / np.sqrt(squares)
    return np.round(weights * 64) / np.float32(64), chances
