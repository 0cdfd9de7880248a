"""The seq2seq network as a guesser."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from morphray.models.lemmatizers.guessers.base import TABLES_FILE, WEIGHTS_FILE, Guesses, Tagged
from morphray.models.lemmatizers.guessers.config import Seq2SeqConfig
from morphray.models.lemmatizers.guessers.network import Seq2SeqNetwork
from morphray.models.lemmatizers.guessers.search import search
from morphray.models.lemmatizers.guessers.symbols import N_STAND_INS, Inputs, Symbols
from morphray.models.lemmatizers.vocabulary import Wordlist
from morphray.models.taggers.weights import load_weights, save_weights

LONGEST_READ = 24
"""Of a longer form, the network sees so many characters at the end. The others are copied."""
_BATCH_SIZE = 512


@dataclass(frozen=True)
class Seq2Seq:
    symbols: Symbols
    network: Seq2SeqNetwork

    def guess(self, words: Sequence[Tagged], wordlist: Wordlist, beam: int) -> Guesses:
        """With too many unknown characters, or if every guess loses one, the form is given, at no chance."""
        tails = [word._replace(form=word.form[-LONGEST_READ:]) for word in words]
        unknown = [self.symbols.unknown(word.form) for word in tails]
        readable = [i for i, odd in enumerate(unknown) if len(odd) <= N_STAND_INS]
        readable.sort(key=lambda i: len(tails[i].form))
        found: list[list[tuple[float, str]]] = [[] for _ in words]
        self.network.eval()
        for start in range(0, len(readable), _BATCH_SIZE):
            rows = readable[start : start + _BATCH_SIZE]
            inputs = self.inputs([tails[i] for i in rows], [unknown[i] for i in rows])
            for row, symbols, score in search(self.network, inputs, beam):
                i = rows[row]
                if set(lemma := self.symbols.read(symbols, unknown[i])).issuperset(unknown[i]):
                    found[i].append((score, words[i].form[:-LONGEST_READ] + lemma))
        return Guesses.of(
            (i, lemma, score)
            for i, guesses in enumerate(found)
            for score, lemma in sorted(guesses, reverse=True) or [(-math.inf, words[i].form)]
        )

    def inputs(self, words: Sequence[Tagged], unknown: Sequence[str]) -> Inputs:
        device = self.network.output.weight.device
        return Inputs(*(part.to(device) for part in self.symbols.inputs(words, unknown)))

    def save(self, folder: Path) -> None:
        (folder / TABLES_FILE).write_text(json.dumps(asdict(self.symbols)))
        save_weights(self.network, folder / WEIGHTS_FILE)

    @classmethod
    def load(cls, config: Seq2SeqConfig, folder: Path, device: str) -> Self:
        symbols = Symbols(**json.loads((folder / TABLES_FILE).read_bytes()))
        load_weights(network := Seq2SeqNetwork(config, symbols), folder / WEIGHTS_FILE)
        return cls(symbols, network.to(device))
