"""What a model asks of its lemmatizer."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import pyarrow as pa

from morphray.models.base.arrays import Ints
from morphray.models.data.tags import Readings


@dataclass(frozen=True)
class Lemmas:
    """A lemma for each word of a batch. None is ever empty."""

    plain: pa.StringArray  # [lemmas]: `raudteejaam`
    marked: pa.StringArray  # [lemmas]: `raud_tee_jaam`
    words: Ints  # [words], into the lemmas


class Lemmatizer(Protocol):
    def lemmatize(self, readings: Readings, selected: Ints) -> Lemmas:
        """`selected` is each reading's best analysis, as an index into the flattened analyses, or -1."""

    def save(self, folder: Path) -> None: ...
