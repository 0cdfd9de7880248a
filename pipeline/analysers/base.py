"""What the stages ask of an analyser, and the cache that analysers of single forms share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.data.batch import Analysis, Batch

CACHED_FORMS = 400_000
LONGEST_FORM = 100
"""Longer forms get no analyses: they are not words, and would let the cache grow without bound."""


class Analyser(Protocol):
    def __call__(self, batch: Batch) -> Batch:
        """The same words with their analyses."""


class FormAnalyser(ABC):
    """An analyser that needs no context, so that each form is analysed once."""

    def __init__(self, stored: Mapping[str, str] | None = None) -> None:
        """`stored` holds the packed analyses of some forms."""
        self._stored = stored or {}
        self._packed = lru_cache(CACHED_FORMS)(lambda form: pack(self.analyse(form)))

    @abstractmethod
    def analyse(self, form: str) -> Iterable[Analysis]:
        """The analyses of a normalised form, the likeliest first."""

    def __call__(self, batch: Batch) -> Batch:
        forms = batch.forms.to_pylist()
        packed = [self._stored.get(form, "") for form in forms]
        others = [i for i, found in enumerate(packed) if not found and len(forms[i]) <= LONGEST_FORM]
        for i in sorted(others, key=forms.__getitem__):  # neighbours share pages of the dictionary
            packed[i] = self._packed(forms[i])
        return replace(batch, analyses=unpack(packed))


def pack(analyses: Iterable[Analysis]) -> str:
    """One string takes a fifth of the memory of the tuples. Normalised forms hold no tabs."""
    return "".join(["\t".join(analysis) + "\t" for analysis in analyses])


def unpack(packed: Sequence[str]) -> pa.ListArray:
    """An array of type ANALYSES, with a list for each packed string."""
    width = len(Analysis._fields)
    split = pc.split_pattern(pa.array(packed, pa.string()), "\t")
    offsets = split.offsets.to_numpy()
    fields = np.delete(np.arange(offsets[-1]), offsets[1:] - 1)  # less what follows each string's last tab
    columns = [split.values.take(fields[i::width]) for i in range(width)]
    bounds = (offsets - np.arange(len(offsets))) // width
    return pa.ListArray.from_arrays(
        pa.array(bounds, pa.int32()), pa.StructArray.from_arrays(columns, Analysis._fields)
    )
