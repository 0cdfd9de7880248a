"""Words and tags as the numbers that the seq2seq reads and writes.

There is no symbol for "unknown". A form's unknown characters take stand-ins, in their order, and a lemma
may hold only its own form's stand-ins. So an unknown character can be copied, but never be made up.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from morphray.models.lemmatizers.guessers.base import LemmaExample, TaggedForm

END = 0
"""Ends every form and lemma, and pads them."""
N_STAND_INS = 3
_FIRST_CHARACTER = 1 + N_STAND_INS
_EXAMPLES_A_USE = 3000
"""A character is known if it has a use for so many examples."""


class Seq2SeqInputs(NamedTuple):
    forms: Tensor  # [words, longest + 1]
    upos: Tensor  # [words]; 0 if unknown
    features: Tensor  # [words, most features]; 0 pads
    forbidden: Tensor  # [words, symbols]: the stand-ins that the form lacks


@dataclass(frozen=True)
class SymbolTable:
    characters: str
    upos: list[str]
    features: list[str]
    most_features: int

    @classmethod
    def of(cls, examples: Sequence[LemmaExample]) -> Self:
        uses = Counter("".join(word.form + lemma for word, lemma in examples))
        feats = [feats.split("|") for feats in {word.feats for word, _ in examples}]
        return cls(
            "".join(sorted(c for c, count in uses.items() if count * _EXAMPLES_A_USE >= len(examples))),
            sorted({word.upos for word, _ in examples}),
            sorted({feature for features in feats for feature in features}),
            max(map(len, feats), default=1),
        )

    def __len__(self) -> int:
        return _FIRST_CHARACTER + len(self.characters)

    def unknown(self, form: str) -> str:
        """The distinct characters that need stand-ins."""
        return "".join(dict.fromkeys(form.translate(self._without_known)))

    def spell(self, strings: Sequence[str], unknown: Sequence[str]) -> Tensor:
        """[strings, longest + 1]"""
        spelt, known = np.full((len(strings), max(map(len, strings)) + 1), END), self._characters
        for row, string, odd in zip(spelt, strings, unknown, strict=True):
            row[: len(string)] = [odd.index(c) + 1 if c in odd else known[c] for c in string]
        return torch.from_numpy(spelt)

    def read(self, symbols: Sequence[int], unknown: str) -> str:
        alphabet = unknown.ljust(N_STAND_INS) + self.characters
        return "".join(alphabet[symbol - 1] for symbol in symbols[: [*symbols, END].index(END)])

    def inputs(self, words: Sequence[TaggedForm], unknown: Sequence[str]) -> Seq2SeqInputs:
        features, known = np.zeros((len(words), self.most_features), np.int64), self._features
        for row, word in zip(features, words, strict=True):
            numbers = [known[feature] for feature in word.feats.split("|") if feature in known][: len(row)]
            row[: len(numbers)] = numbers
        symbols, n_unknown = torch.arange(len(self)), torch.tensor([*map(len, unknown)])
        return Seq2SeqInputs(
            self.spell([word.form for word in words], unknown),
            torch.tensor([self._upos.get(word.upos, 0) for word in words]),
            torch.from_numpy(features),
            (symbols > n_unknown[:, None]) & (symbols < _FIRST_CHARACTER),
        )

    @cached_property
    def _characters(self) -> dict[str, int]:
        return {character: i for i, character in enumerate(self.characters, _FIRST_CHARACTER)}

    @cached_property
    def _without_known(self) -> dict[int, None]:
        return dict.fromkeys(map(ord, self.characters))

    @cached_property
    def _upos(self) -> dict[str, int]:
        return {upos: i for i, upos in enumerate(self.upos, 1)}

    @cached_property
    def _features(self) -> dict[str, int]:
        return {feature: i for i, feature in enumerate(self.features, 1)}
