"""A log-linear choice among candidates, which every step of the cascade makes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints

Column = NDArray[np.integer] | NDArray[np.bool_]

_BITS = 18
_MIXER = np.uint32(0x9E3779B1)
_EPOCHS = 15
_LEARNING_RATE = 0.3
_DECAY = 2.0
_STEPS_A_UNIT = 64


@dataclass(frozen=True)
class CandidateFeatures:
    groups: Ints  # [candidates], ascending: one candidate of each group wins
    features: NDArray[np.uint32]  # [templates, candidates], into a ranker's weights
    priors: NDArray[np.int16]  # [candidates]: what decides where there was little to learn from
    n_weights: int

    @classmethod
    def of(
        cls, groups: Ints, templates: Sequence[Sequence[Column]], priors: Column, bits: int = _BITS
    ) -> Self:
        """A template is some columns, whose values together make one feature of each candidate."""
        features = np.empty((len(templates), len(groups)), np.uint32)
        for number, columns in enumerate(templates):
            mixed = features[number]
            mixed[:] = (number + 1) * 0x85EBCA6B % 2**32
            for column in columns:
                mixed ^= column.astype(np.uint32, copy=False)
                mixed *= _MIXER
            mixed >>= np.uint32(32 - bits)
        return cls(groups, features, priors.astype(np.int16), 2**bits)

    def filter(self, kept: NDArray[np.bool_]) -> "CandidateFeatures":
        features = self.features.compress(kept, axis=1)
        return CandidateFeatures(self.groups[kept], features, self.priors[kept], self.n_weights)


class RankingBatch(NamedTuple):
    choices: CandidateFeatures
    right: NDArray[np.bool_]  # [candidates]
    counts: Ints  # [groups]: how many words posed each choice


@dataclass(frozen=True)
class Ranker:
    weights: NDArray[np.int16]

    @classmethod
    def train(cls, batches: Sequence[RankingBatch]) -> Self:
        """Adagrad, a step for each lesson."""
        batches = [_instructive(batch) for batch in batches]
        weights, squares = np.zeros(batches[0].choices.n_weights), np.ones(batches[0].choices.n_weights)
        for batch in batches * _EPOCHS:
            gradient = _gradient(weights, batch) - _DECAY / len(batches) * weights
            squares += gradient**2
            weights += _LEARNING_RATE * gradient / np.sqrt(squares)
        return cls(np.round(weights * _STEPS_A_UNIT).astype(np.int16))

    def scores(self, choices: CandidateFeatures) -> NDArray[np.float64]:
        scores = choices.priors * np.int32(_STEPS_A_UNIT)
        for features in choices.features:
            scores += self.weights.take(features)
        return scores / _STEPS_A_UNIT

    def best(self, choices: CandidateFeatures) -> Ints:
        return first_best(self.scores(choices), choices.groups)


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


def _instructive(batch: RankingBatch) -> RankingBatch:
    """Only the groups that have both a right candidate and a wrong one."""
    groups, right = batch.choices.groups, batch.right
    kept = (np.bincount(groups, right) * np.bincount(groups, ~right) > 0)[groups]
    return RankingBatch(batch.choices.filter(kept), right[kept], batch.counts)


def _gradient(weights: NDArray[np.float64], batch: RankingBatch) -> NDArray[np.float64]:
    groups, features = batch.choices.groups, batch.choices.features
    scores = weights.take(features).sum(0) + batch.choices.priors
    odds = np.exp(np.maximum(scores - _highest(scores, groups), -50))
    wanted = odds * batch.right
    errors = wanted / np.bincount(groups, wanted)[groups] - odds / np.bincount(groups, odds)[groups]
    # By the root, as frequent words would otherwise drown the rare ones, which are the hard ones.
    errors *= np.sqrt(batch.counts)[groups]
    return np.bincount(features.ravel(), np.tile(errors, len(features)), len(weights)).astype(np.float64)
