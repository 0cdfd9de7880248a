"""Vabamorf as the tagging paper runs it: with the guesser, proper names and the HMM disambiguator."""

import sys
from functools import lru_cache

import numpy as np

from morphray.models.data.batch import Batch, WordTypes, pack
from morphray.models.taggers.windows import Windows
from morphray.pipeline.analysers.base import LONGEST_FORM
from morphray.pipeline.analysers.vabamorf import call_native, convert, load_native

_CACHED_WINDOWS = 40_000
"""Enough for a treebank, which training reads twice."""
_STAND_IN = "x"
"""Holds the place of a form that is too long to analyse."""


class Disambiguator:
    """The analyses that fit each word's sentence, so that a form may become several types.

    Each sentence is a call of its own, and a long one is cut into the windows that taggers use.
    """

    def __init__(self) -> None:
        self._packed = lru_cache(_CACHED_WINDOWS)(self._analyse)

    def __call__(self, batch: Batch) -> Batch:
        whole = batch.forms.to_pylist()
        forms = [form if len(form) <= LONGEST_FORM else "" for form in whole]
        windows = Windows.of(batch.bounds)
        spans = np.stack([windows.starts, windows.core_starts, windows.core_ends, windows.ends], axis=1)
        types: dict[tuple[int, str], int] = {}
        words = np.empty(len(batch.words), np.int32)
        for start, core_start, core_end, end in spans.tolist():
            numbers = batch.words[start:end].tolist()
            pairs = list(zip(numbers, self._packed(tuple(forms[n] for n in numbers)), strict=True))
            core = pairs[core_start - start : core_end - start]
            words[core_start:core_end] = [types.setdefault(pair, len(types)) for pair in core]
        analysed = WordTypes.from_packed([f"{whole[form]}\t{packed}" for form, packed in types])
        return Batch(analysed, words, batch.bounds)

    def _analyse(self, forms: tuple[str, ...]) -> tuple[str, ...]:
        found = call_native(load_native(), [form or _STAND_IN for form in forms], disambiguate=True)
        if len(found) != len(forms):  # a form that Vabamorf cannot take must not cost the others their hints
            return ("",) if len(forms) == 1 else tuple(self._analyse((form,))[0] for form in forms)
        return tuple(
            sys.intern(pack(convert(form, analyses))) if form else ""
            for form, (_, analyses) in zip(forms, found, strict=True)
        )
