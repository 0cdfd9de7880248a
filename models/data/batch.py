"""What goes into a model: sentences as a table of types and an array of words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from morphray.models.base.arrays import Ints


class Analysis(NamedTuple):
    """One lemma that an analyser proposes for a form."""

    lemma: str
    """The dictionary form, with marks (`raud_tee_jaam`) if the analyser gives them."""
    tags: str
    """The analyser's own tags, split by spaces; each is a part of speech and categories: `S:sg:g`."""
    root: str = ""
    ending: str = ""
    clitic: str = ""


ANALYSES = pa.list_(pa.struct([(name, pa.string()) for name in Analysis._fields]))


@dataclass(frozen=True)
class Batch:
    """Sentences to tag. A type is a normalised form with its analyses; the words point at types."""

    forms: pa.StringArray  # [types]
    analyses: pa.ListArray  # [types], of type ANALYSES
    words: Ints  # [words]
    bounds: Ints  # [sentences + 1]: sentence i is words[bounds[i]:bounds[i + 1]], and is never empty

    @classmethod
    def unanalysed(cls, forms: pa.StringArray, words: Ints, bounds: Ints) -> Self:
        offsets = np.zeros(len(forms) + 1, np.int32)
        return cls(forms, pa.ListArray.from_arrays(offsets, pa.array([], ANALYSES.value_type)), words, bounds)

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sequence[str]]) -> Self:
        """Number the forms of some sentences, with no analyses yet."""
        types: dict[str, int] = {}
        words: list[int] = []
        bounds = [0]
        for sentence in sentences:
            words += [types.setdefault(form, len(types)) for form in sentence]
            bounds.append(len(words))
        return cls.unanalysed(pa.array(types, pa.string()), np.array(words, np.int32), np.array(bounds))
