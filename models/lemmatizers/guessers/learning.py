"""Training the seq2seq."""

import random
from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import nn

from morphray.models.lemmatizers.guessers.base import Solved
from morphray.models.lemmatizers.guessers.config import Seq2SeqConfig
from morphray.models.lemmatizers.guessers.network import Seq2SeqNetwork
from morphray.models.lemmatizers.guessers.seq2seq import LONGEST_READ, Seq2Seq
from morphray.models.lemmatizers.guessers.symbols import N_STAND_INS, Symbols
from morphray.models.lemmatizers.vocabulary import Wordlist
from morphray.models.training.noise import mistyped
from morphray.models.training.optimiser import rise_and_fall

_DEV_EVERY = 25
_MAX_NORM = 1.0
_DISGUISED = 0.04
"""The share of examples in which known characters pass for unknown, so that copying is learned."""


def train_seq2seq(config: Seq2SeqConfig, examples: Sequence[Solved], device: str) -> Seq2Seq:
    """The network after the epoch that did best on a few of the examples, which it does not learn from."""
    rng = random.Random(config.seed)
    torch.manual_seed(config.seed)
    shuffled = rng.sample(examples, len(examples))
    dev, train = shuffled[: len(shuffled) // _DEV_EVERY], shuffled[len(shuffled) // _DEV_EVERY :]
    symbols = Symbols.of(train)
    train = [tail for tail in map(_tail, train) if tail and _is_writable(tail, symbols)]
    guesser = Seq2Seq(symbols, network := Seq2SeqNetwork(config, symbols).to(device))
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
        guessed = guesser.guess([word for word, _ in dev], Wordlist.of([]), 1).lemmas.to_pylist()
        if (right := sum(guess == lemma for guess, (_, lemma) in zip(guessed, dev, strict=True))) >= best:
            best, best_epoch, best_weights = right, epoch, deepcopy(network.state_dict())
        if epoch - best_epoch >= config.patience:
            break
    network.load_state_dict(best_weights)
    return guesser


def _batches(examples: Sequence[Solved], config: Seq2SeqConfig, rng: random.Random) -> list[list[Solved]]:
    """Of equally long forms, so that the encoder meets no padding."""
    by_length = defaultdict(list)
    for word, lemma in rng.sample(examples, len(examples)):
        form = mistyped(word.form, config.typos, rng)
        by_length[len(form)].append(Solved(word._replace(form=form), lemma))
    batches = []
    for group in by_length.values():
        n_batches = -(-len(group) // config.batch_size)
        batches += [group[start::n_batches] for start in range(n_batches)]
    return rng.sample(batches, len(batches))


def _tail(example: Solved) -> Solved | None:
    """As much as the network reads of it, unless the rest changes too."""
    word, lemma = example
    head = word.form[:-LONGEST_READ]
    if not lemma.startswith(head) or lemma == head:
        return None
    return Solved(word._replace(form=word.form[len(head) :]), lemma[len(head) :])


def _is_writable(example: Solved, symbols: Symbols) -> bool:
    unknown = symbols.unknown(example.word.form)
    return len(unknown) <= N_STAND_INS and set(symbols.unknown(example.lemma)) == set(unknown)


def _unknown(example: Solved, symbols: Symbols, rng: random.Random) -> str:
    form, lemma = example.word.form, example.lemma
    if unknown := symbols.unknown(form + lemma):
        return unknown
    if rng.random() >= _DISGUISED:
        return ""
    copied = [c for c in dict.fromkeys(form) if form.count(c) == lemma.count(c)]
    chosen = rng.sample(copied, min(len(copied), rng.randint(1, N_STAND_INS)))
    return "".join(sorted(chosen, key=form.index))
