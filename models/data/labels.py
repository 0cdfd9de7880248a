"""Labelled sentences, in which any column of any word may be unknown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints
from morphray.models.data.batch import Batch
from morphray.models.data.tagging import Tagging
from morphray.models.data.tags import Tag, parse_feats


class Label(NamedTuple):
    """What is known of a word's tag. None is unknown, whereas `_` is known to have no value."""

    upos: str | None
    xpos: str | None
    feats: str | None
    only: tuple[str, ...] | None = None
    """The features that `feats` speaks of, if not all."""
    any_of: "tuple[Label, ...]" = ()
    """If there are any, the tag also agrees with one of these."""

    def allows(self, tag: Tag) -> bool:
        """Whether the tag's UPOS and features are right as far as they are known."""
        wanted, found = parse_feats(self.feats or tag.feats), parse_feats(tag.feats)
        names = self.only or wanted | found
        return self.upos in (None, tag.upos) and all(wanted.get(name) == found.get(name) for name in names)

    def tag(self) -> Tag | None:
        """The tag, if all of it is known."""
        if self.upos is None or self.xpos is None or self.feats is None or self.only is not None:
            return None
        return Tag(self.upos, self.xpos, self.feats)


class LabelledWord(NamedTuple):
    form: str
    lemma: str | None
    """As the treebank has it, marks included."""
    label: Label
    marked: bool = True
    """False if the word's file gives plain lemmas only, in a language whose treebanks mark them."""


@dataclass(frozen=True)
class LabelledBatch:
    """A batch with a lemma and a label for each word."""

    batch: Batch
    lemmas: list[str | None]  # [words]
    marked: NDArray[np.bool_]  # [words]
    labels: list[Label]
    words: Ints  # [words], into labels

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sequence[LabelledWord]]) -> Self:
        """Gather sentences, with no analyses yet."""
        labels: dict[Label, int] = {}
        distinct: dict[str | None, str | None] = {}
        lemmas: list[str | None] = []
        marked: list[bool] = []
        words: list[int] = []

        def forms(sentence: Sequence[LabelledWord]) -> list[str]:
            lemmas.extend(distinct.setdefault(word.lemma, word.lemma) for word in sentence)
            marked.extend(word.marked for word in sentence)
            words.extend(labels.setdefault(word.label, len(labels)) for word in sentence)
            return [word.form for word in sentence]

        batch = Batch.from_sentences(map(forms, sentences))
        return cls(batch, lemmas, np.array(marked, bool), list(labels), np.array(words, np.int32))

    def right_tags(self, tagging: Tagging) -> NDArray[np.bool_]:
        """[words]"""
        pairs, words = np.unique(np.stack([self.words, tagging.words], 1), axis=0, return_inverse=True)
        return np.array([self.labels[label].allows(tagging.tags[tag]) for label, tag in pairs], bool)[words]

    def wholly_labelled(self) -> NDArray[np.bool_]:
        """Marks the words whose UPOS and features are all known, which is what confidence speaks of."""
        is_whole = [bool(label.upos and label.feats and not label.only) for label in self.labels]
        return np.array(is_whole, bool)[self.words]

    def tagging(self) -> Tagging | None:
        """The labels as tags, if none of them is partial."""
        tags = [tag for label in self.labels if (tag := label.tag())]
        return (
            Tagging(tags, self.words, np.ones(len(self.words), np.float32))
            if len(tags) == len(self.labels)
            else None
        )


def label_accuracy(gold: LabelledBatch, tagging: Tagging) -> float:
    """The percentage of words whose UPOS and features are right as far as they are known."""
    return 100 * float(gold.right_tags(tagging).mean())
