"""The seq2seq network as a guesser, and its training."""

import json
import math
import random
from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import torch
from torch import nn

from morphray.models.base.devices import choose_device
from morphray.models.lemmatizers.config import Seq2SeqConfig
from morphray.models.lemmatizers.guessers.base import (
    TABLES_FILE,
    WEIGHTS_FILE,
    Guesses,
    LemmaExample,
    TaggedForm,
)
from morphray.models.lemmatizers.guessers.seq2seq.network import Seq2SeqNetwork
from morphray.models.lemmatizers.guessers.seq2seq.search import search
from morphray.models.lemmatizers.guessers.seq2seq.symbols import N_STAND_INS, Seq2SeqInputs, SymbolTable
from morphray.models.lemmatizers.vocabulary import Wordlist
from morphray.models.taggers.weights import load_weights, save_weights
from morphray.models.training.noise import mistyped
from morphray.models.training.optimiser import rise_and_fall

LONGEST_READ = 24
"""Of a longer form, the network sees so many characters at the end. The others are copied."""
_BATCH_SIZE = 512
_DEV_EVERY = 25
_MAX_NORM = 1.0
_DISGUISED = 0.04
"""The share of examples in which known characters pass for unknown, so that copying is learned."""


@dataclass(frozen=True)
class Seq2SeqGuesser:
    symbols: SymbolTable
    network: Seq2SeqNetwork

    def guess(self, words: Sequence[TaggedForm], wordlist: Wordlist, beam: int) -> Guesses:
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

    def inputs(self, words: Sequence[TaggedForm], unknown: Sequence[str]) -> Seq2SeqInputs:
        device = self.network.output.weight.device
        return Seq2SeqInputs(*(part.to(device) for part in self.symbols.inputs(words, unknown)))

    def save(self, folder: Path) -> None:
        (folder / TABLES_FILE).write_text(json.dumps(asdict(self.symbols)))
        save_weights(self.network, folder / WEIGHTS_FILE)

    @classmethod
    def load(cls, config: Seq2SeqConfig, folder: Path, device: str) -> Self:
        symbols = SymbolTable(**json.loads((folder / TABLES_FILE).read_bytes()))
        load_weights(network := Seq2SeqNetwork(config, symbols), folder / WEIGHTS_FILE)
        return cls(symbols, network.to(device))


def train_seq2seq(
    config: Seq2SeqConfig, examples: Sequence[LemmaExample], wordlist: Wordlist
) -> Seq2SeqGuesser:
    """The network after the epoch that did best on a few of the examples, which it does not learn from."""
    rng, device = random.Random(config.seed), choose_device()
    torch.manual_seed(config.seed)
    shuffled = rng.sample(examples, len(examples))
    dev, train = shuffled[: len(shuffled) // _DEV_EVERY], shuffled[len(shuffled) // _DEV_EVERY :]
    symbols = SymbolTable.of(train)
    train = [tail for tail in map(_tail, train) if tail and _is_writable(tail, symbols)]
    guesser = Seq2SeqGuesser(symbols, network := Seq2SeqNetwork(config, symbols).to(device))
    optimiser = torch.optim.Adam(network.parameters(), config.learning_rate, (0.9, 0.98), fused=True)
    best, best_epoch, best_weights = 0, 0, deepcopy(network.state_dict())
    for epoch in range(config.epochs):
        batches = _batches(train, config, rng)
        network.train()
        for step, batch in enumerate(batches):
            if config.anneal:
                done = (epoch + (step + 0.5) / len(batches)) / config.epochs
                optimiser.param_groups[0]["lr"] = config.learning_rate * rise_and_fall(done)
            unknown = [_unknown(example, symbols, rng) for example in batch]
            lemmas = symbols.spell([lemma for _, lemma in batch], unknown).to(device)
            losses = network(guesser.inputs([word for word, _ in batch], unknown), lemmas)
            (losses.sum() / config.batch_size).backward()
            nn.utils.clip_grad_norm_(network.parameters(), _MAX_NORM, foreach=True)
            optimiser.step()
            optimiser.zero_grad()
        guessed = guesser.guess([word for word, _ in dev], wordlist, 1).lemmas.to_pylist()
        if (right := sum(guess == lemma for guess, (_, lemma) in zip(guessed, dev, strict=True))) >= best:
            best, best_epoch, best_weights = right, epoch, deepcopy(network.state_dict())
        if epoch - best_epoch >= config.patience:
            break
    network.load_state_dict(best_weights)
    return guesser


def _batches(
    examples: Sequence[LemmaExample], config: Seq2SeqConfig, rng: random.Random
) -> list[list[LemmaExample]]:
    """Of equally long forms, so that the encoder meets no padding."""
    by_length = defaultdict(list)
    for word, lemma in rng.sample(examples, len(examples)):
        form = mistyped(word.form, config.typos, rng)
        by_length[len(form)].append(LemmaExample(word._replace(form=form), lemma))
    batches = []
    for group in by_length.values():
        n_batches = -(-len(group) // config.batch_size)
        batches += [group[start::n_batches] for start in range(n_batches)]
    return rng.sample(batches, len(batches))


def _tail(example: LemmaExample) -> LemmaExample | None:
    """As much as the network reads of it, unless the rest changes too."""
    word, lemma = example
    head = word.form[:-LONGEST_READ]
    if not lemma.startswith(head) or lemma == head:
        return None
    return LemmaExample(word._replace(form=word.form[len(head) :]), lemma[len(head) :])


def _is_writable(example: LemmaExample, symbols: SymbolTable) -> bool:
    unknown = symbols.unknown(example.word.form)
    return len(unknown) <= N_STAND_INS and set(symbols.unknown(example.lemma)) == set(unknown)


def _unknown(example: LemmaExample, symbols: SymbolTable, rng: random.Random) -> str:
    form, lemma = example.word.form, example.lemma
    if unknown := symbols.unknown(form + lemma):
        return unknown
    if rng.random() >= _DISGUISED:
        return ""
    copied = [c for c in dict.fromkeys(form) if form.count(c) == lemma.count(c)]
    chosen = rng.sample(copied, min(len(copied), rng.randint(1, N_STAND_INS)))
    return "".join(sorted(chosen, key=form.index))
