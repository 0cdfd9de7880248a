"""Which sentences each model learns from, stops by, and tags."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from morphray.models.base.arrays import Ints
from morphray.models.base.errors import MorphrayError
from morphray.models.data.conllu import ConlluSentence

_MOST_IMBALANCE = 1.25
_DEV_EVERY = 20


class Fold(NamedTuple):
    """Three disjoint sets of sentence numbers."""

    train: Ints
    dev: Ints
    held_out: Ints


def make_folds(files: Sequence[Sequence[ConlluSentence]], kinds: Sequence[int], k: int) -> list[Fold]:
    """The files of each kind are divided apart, so that every model learns from every kind of label."""
    kind_of = np.repeat(kinds, [len(file) for file in files])
    if (most := np.bincount(kind_of, minlength=1).max()) < 2 * k:
        raise MorphrayError(f"{k} folds need at least {2 * k} sentences, but the treebank has {most}")
    sizes = np.array([len(sentence.words) for file in files for sentence in file])
    opens = np.array([i == 0 or _opens_document(s) for file in files for i, s in enumerate(file)])
    fold_of = np.empty(len(sizes), np.int64)
    for chosen in (kind_of == kind for kind in np.unique(kind_of)):
        fold_of[chosen] = _divide(sizes[chosen], np.cumsum(opens[chosen]), k)
    folds = []
    for fold in range(k):
        others = np.flatnonzero(fold_of != fold)
        is_dev = np.arange(len(others)) % _DEV_EVERY == 0
        folds.append(Fold(others[~is_dev], others[is_dev], np.flatnonzero(fold_of == fold)))
    return folds


def _opens_document(sentence: ConlluSentence) -> bool:
    return any(line[1:].lstrip().startswith("newdoc") for line in sentence.comments)


def _divide(n_words: Ints, documents: Ints, k: int) -> Ints:
    """Documents stay whole if they make even folds. Otherwise a fold is a run of sentences."""
    sizes = np.bincount(documents, n_words)
    totals, fold_of = np.zeros(k), np.zeros(len(sizes), np.int64)
    for document in np.argsort(-sizes, kind="stable"):
        fold_of[document] = totals.argmin()
        totals[fold_of[document]] += sizes[document]
    if totals.max() <= _MOST_IMBALANCE * totals.min():
        return fold_of[documents]
    return np.arange(len(documents)) * k // len(documents)
