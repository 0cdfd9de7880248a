"""A linear model that decides the sentence boundaries which rules leave in doubt."""

from dataclasses import dataclass, replace
from typing import IO, Self

import numpy as np
from numpy.typing import NDArray

from morphray.pipeline.segmenter import kinds as k
from morphray.pipeline.segmenter.context import has
from morphray.pipeline.segmenter.draft import Draft
from morphray.pipeline.segmenter.features import doubtful, features

MARGIN = 1.5
"""The log odds it takes to overrule the rules. A treebank has more unmarked boundaries than running text."""


@dataclass(frozen=True)
class Scorer:
    weights: NDArray[np.float16]
    casing: NDArray[np.uint8]

    @classmethod
    def load(cls, file: IO[bytes]) -> Self:
        with np.load(file, allow_pickle=False) as arrays:
            return cls(arrays["weights"], arrays["casing"])

    def save(self, file: IO[bytes]) -> None:
        np.savez_compressed(file, weights=self.weights, casing=self.casing)

    def revise(self, draft: Draft) -> Draft:
        at, context = doubtful(draft), draft.context
        if not len(at):
            return draft
        scores = sum((self.weights[slots] for slots in features(draft, at, self.casing)), np.zeros(len(at)))
        starts = draft.starts.copy()
        starts[at] = scores > np.where(starts[at], -MARGIN, MARGIN)

        # A number that now starts a sentence numbers it.
        numbers = at[starts[at] & has(context.kinds[at], k.SMALL_NUMBER) & has(context.after[at], k.STOP)]
        starts[numbers + 2] = context.starts_line[numbers + 2]
        # A stop after a number is an ordinal's if it no longer ends a sentence.
        stops = np.flatnonzero(draft.starts & ~starts) - 1
        owned = draft.owned.copy()
        owned[stops] |= (
            has(context.kinds[stops], k.STOP) & context.attached[stops] & has(context.before[stops], k.NUMBER)
        )
        ended = np.flatnonzero(starts & ~draft.starts) - 1
        owned[ended] &= ~has(context.before[ended], k.NUMBER)
        return replace(draft, starts=starts, owned=owned)
