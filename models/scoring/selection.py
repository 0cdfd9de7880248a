"""Which words of a gold file are scored."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphray.models.base.errors import MorphrayError
from morphray.models.data.batch import Batch
from morphray.models.data.labels import LabelledBatch


@dataclass(frozen=True)
class WordSelection:
    upos: frozenset[str] = frozenset()
    """Only the words with one of these gold UPOS."""
    homonyms: frozenset[str] = frozenset()
    """Only the forms that the analyser allows in two or more of these categories of its own."""

    def __post_init__(self) -> None:
        if len(self.homonyms) == 1:
            raise MorphrayError("homonyms need two or more categories, such as n,g,p,adt")

    def __call__(self, gold: LabelledBatch) -> NDArray[np.bool_]:
        """[words]"""
        chosen = np.array([not self.upos or label.upos in self.upos for label in gold.labels], bool)[
            gold.words
        ]
        if self.homonyms:
            chosen &= self._are_homonyms(gold.batch)[gold.batch.words]
        return chosen

    def _are_homonyms(self, batch: Batch) -> NDArray[np.bool_]:
        categories = [
            {part for analysis in analyses for part in analysis["tags"].replace(":", " ").split()}
            for analyses in batch.types.analyses.to_pylist()
        ]
        known = set[str]().union(*categories)
        if unknown := self.homonyms - known:
            listed = ", ".join(sorted(known)) or "none"
            raise MorphrayError(
                f"the analyser gives no form of this file {min(unknown)!r}: it gives {listed}"
            )
        return np.array([len(found & self.homonyms) > 1 for found in categories], bool)


ALL_WORDS = WordSelection()
