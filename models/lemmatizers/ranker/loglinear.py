"""A log-linear choice among candidates, which every step of the cascade makes.

Candidates lie flat, in groups (see models/base/arrays.py), and one of each group wins. A step describes them
by named columns of small numbers. A template such as `"support upos"` names some columns, whose values
together make one feature of each candidate; the feature is hashed to a weight.

A ranker stores the templates that it was trained with, and uses those. So the templates in the code may be
added to or reordered without changing a stored model, as long as no column changes its meaning.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints
from morphray.models.base.errors import MorphrayError

Column = NDArray[np.integer] | NDArray[np.bool_]

_MIXER = np.uint32(0x9E3779B1)
_EPOCHS = 15
_LEARNING_RATE = 0.3
_DECAY = 2.0
_STEPS_A_UNIT = 64


class CandidateFeatures(NamedTuple):
    groups: Ints  # [candidates], ascending
    columns: Mapping[str, NDArray[np.uint32]]  # each [candidates]
    priors: NDArray[np.int16]  # [candidates]: what decides where there was little to learn from

    @classmethod
    def of(cls, groups: Ints, priors: Column, **columns: Column) -> Self:
        narrowed = {name: column.astype(np.uint32, copy=False) for name, column in columns.items()}
        return cls(groups, narrowed, priors.astype(np.int16))

    def take(self, rows: Ints) -> "CandidateFeatures":
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return CandidateFeatures(self.groups[rows], columns, self.priors[rows])

    def hashed(self, templates: Sequence[str], n_weights: int) -> Iterator[NDArray[np.uint32]]:
        """For each template, each candidate's place among the weights, whose number is a power of two."""
        for number, template in enumerate(templates, 1):
            mixed = np.full(len(self.groups), number * 0x85EBCA6B % 2**32, np.uint32)
            for name in template.split():
                if name not in self.columns:
                    raise MorphrayError(f"the model uses the unknown feature {name!r}: upgrade morphray")
                mixed ^= self.columns[name]
                mixed *= _MIXER
            yield mixed >> np.uint32(33 - n_weights.bit_length())


class RankingBatch(NamedTuple):
    features: CandidateFeatures
    right: NDArray[np.bool_]  # [candidates]
    counts: Ints  # [groups]: how many words posed each choice

    def contested(self) -> "RankingBatch":
        """Only the groups that have both a right candidate and a wrong one: the others teach nothing."""
        groups, right = self.features.groups, self.right
        rows = np.flatnonzero((np.bincount(groups, right) * np.bincount(groups, ~right))[groups])
        return RankingBatch(self.features.take(rows), right[rows], self.counts)


@dataclass(frozen=True)
class Ranker:
    templates: pa.StringArray
    weights: NDArray[np.int16]

    @classmethod
    def train(cls, templates: Sequence[str], batches: Sequence[RankingBatch], n_weights: int = 2**18) -> Self:
        """Adagrad, a step for each batch."""
        contested = [batch.contested() for batch in batches]
        hashed = [(batch, np.stack([*batch.features.hashed(templates, n_weights)])) for batch in contested]
        weights, squares = np.zeros(n_weights), np.ones(n_weights)
        for batch, places in hashed * _EPOCHS:
            gradient = _gradient(weights, batch, places) - _DECAY / len(batches) * weights
            squares += gradient**2
            weights += _LEARNING_RATE * gradient / np.sqrt(squares)
        return cls(pa.array(templates, pa.string()), np.round(weights * _STEPS_A_UNIT).astype(np.int16))

    def scores(self, features: CandidateFeatures) -> NDArray[np.float64]:
        scores = features.priors * np.int32(_STEPS_A_UNIT)
        for places in features.hashed(self.templates.to_pylist(), len(self.weights)):
            scores += self.weights.take(places)
        return scores / _STEPS_A_UNIT

    def best(self, features: CandidateFeatures) -> Ints:
        """[groups], into the candidates"""
        return first_best(self.scores(features), features.groups)


def first_best(scores: NDArray[np.number], groups: Ints) -> Ints:
    """Where each run of equal `groups` first has its highest score."""
    best = np.flatnonzero(scores == _highest(scores, groups))
    return best[np.flatnonzero(np.diff(groups[best], prepend=-1))]


def log_softmax(scores: NDArray[np.float64], groups: Ints) -> NDArray[np.float64]:
    lowered: NDArray[np.float64] = np.subtract(scores, _highest(scores, groups), dtype=np.float64)
    lowered -= np.log(np.bincount(groups, np.exp(lowered)))[groups]
    return lowered


def ranks(groups: Ints, scores: NDArray[np.number]) -> Ints:
    """Each score's place in its group, from 0 for the highest."""
    order = np.lexsort((-scores, groups))
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return places


def magnitude(counts: NDArray[np.number]) -> NDArray[np.uint32]:
    """0, 1, 2, 3-5, 6-11 and so on up to 7, as a feature."""
    return _MAGNITUDES.take(counts.astype(np.intp), mode="clip")


_MAGNITUDES = np.searchsorted([1, 2, 3, 6, 12, 30, 100], np.arange(101), "right").astype(np.uint32)


def _highest(scores: NDArray[np.number], groups: Ints) -> NDArray[np.number]:
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    return np.repeat(np.maximum.reduceat(scores, starts), np.diff(starts, append=len(groups)))


def _gradient(weights: NDArray[np.float64], batch: RankingBatch, places: Ints) -> NDArray[np.float64]:
    """Of the log probability of each group's right candidates. `places` is [templates, candidates]."""
    groups = batch.features.groups
    scores = weights.take(places).sum(0) + batch.features.priors
    odds = np.exp(np.maximum(scores - _highest(scores, groups), -50))
    wanted = odds * batch.right
    errors = wanted / np.bincount(groups, wanted)[groups] - odds / np.bincount(groups, odds)[groups]
    # By the root, as frequent words would otherwise drown the rare ones, which are the hard ones.
    errors *= np.sqrt(batch.counts)[groups]
    return np.bincount(places.ravel(), np.tile(errors, len(places)), len(weights)).astype(np.float64)
