"""Morphological tags, as a tagger gives them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints
from morphray.models.data.batch import Batch


class Tag(NamedTuple):
    """Three CoNLL-U columns; `_` stands for no value."""

    upos: str
    xpos: str
    feats: str


def parse_feats(feats: str) -> dict[str, str]:
    return {} if feats == "_" else dict(pair.partition("=")[::2] for pair in feats.split("|"))


def format_feats(feats: dict[str, str]) -> str:
    """Write features in the order that CoNLL-U prescribes."""
    return "|".join(f"{name}={feats[name]}" for name in sorted(feats, key=str.lower)) or "_"


@dataclass(frozen=True)
class Tagging:
    """A tag for each word of a batch."""

    tags: list[Tag]
    words: Ints  # [words], into tags
    confidence: NDArray[np.float32]  # [words]: the probability of the word's UPOS and features together


@dataclass(frozen=True)
class Readings:
    """The distinct pairs of a type and a tag in a tagged batch: most work on lemmas is done once a pair."""

    batch: Batch
    tagset: list[Tag]
    types: Ints  # [readings], into the batch's types
    tags: Ints  # [readings], into tagset
    words: Ints  # [words], into the readings

    @classmethod
    def of(cls, batch: Batch, tagging: Tagging) -> Self:
        n_tags = max(len(tagging.tags), 1)
        pairs, words = np.unique(batch.words.astype(np.int64) * n_tags + tagging.words, return_inverse=True)
        return cls(batch, tagging.tags, pairs // n_tags, pairs % n_tags, words)
