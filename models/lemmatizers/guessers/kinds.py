"""A guesser of the kind that a config names."""

from collections.abc import Sequence
from pathlib import Path

import torch

from morphray.models.base.errors import MorphrayError
from morphray.models.lemmatizers.guessers.base import Guesser, Solved
from morphray.models.lemmatizers.guessers.config import AnyGuesserConfig
from morphray.models.lemmatizers.guessers.learning import train_seq2seq
from morphray.models.lemmatizers.guessers.lemming import Lemming
from morphray.models.lemmatizers.guessers.seq2seq import Seq2Seq
from morphray.models.lemmatizers.vocabulary import Wordlist


def train_guesser(config: AnyGuesserConfig, examples: Sequence[Solved], wordlist: Wordlist) -> Guesser:
    if not examples:
        raise MorphrayError("the training files have no lemmas for the guesser: leave `guessing` out")
    if config.kind == "seq2seq":
        return train_seq2seq(config, examples, "cuda" if torch.cuda.is_available() else "cpu")
    return Lemming.train(config, examples, wordlist)


def load_guesser(config: AnyGuesserConfig, folder: Path, device: str = "cpu") -> Guesser:
    return Seq2Seq.load(config, folder, device) if config.kind == "seq2seq" else Lemming.load(config, folder)
