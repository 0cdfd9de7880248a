"""Which sentences each model learns from, stops by, and tags."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from morphray.models.batch import Ints
from morphray.models.conllu import Sentence
from morphray.models.errors import MorphrayError

_MOST_IMBALANCE = 1.25
_DEV_EVERY = 20


class Fold(NamedTuple):
    """Three disjoint sets of sentence numbers."""

    train: Ints
    dev: Ints
    held_out: Ints


def make_folds(sentences: Sequence[Sentence], k: int) -> list[Fold]:
    """Documents stay whole if they make even folds. Otherwise a fold is a run of sentences."""
    if len(sentences) < 2 * k:
        raise MorphrayError(f"{k} folds need at least {2 * k} sentences, but the file has {len(sentences)}")
    fold_of = _by_document(sentences, k)
    if fold_of is None:
        fold_of = np.arange(len(sentences)) * k // len(sentences)
    folds = []
    for fold in range(k):
        others = np.flatnonzero(fold_of != fold)
        is_dev = np.arange(len(others)) % _DEV_EVERY == 0
        folds.append(Fold(others[~is_dev], others[is_dev], np.flatnonzero(fold_of == fold)))
    return folds


def _by_document(sentences: Sequence[Sentence], k: int) -> Ints | None:
    opens = [any(line[1:].lstrip().startswith("newdoc") for line in s.comments) for s in sentences]
    documents = np.cumsum(opens)
    sizes = np.bincount(documents, [len(sentence.words) for sentence in sentences])
    totals, fold_of = np.zeros(k), np.zeros(len(sizes), np.int64)
    for document in np.argsort(-sizes, kind="stable"):
        fold_of[document] = totals.argmin()
        totals[fold_of[document]] += sizes[document]
    return fold_of[documents] if totals.max() <= _MOST_IMBALANCE * totals.min() else None
