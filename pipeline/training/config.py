"""What `morphray train` is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass

from morphray.pipeline.training.recipe import Recipe


@dataclass(frozen=True)
class TrainJob:
    recipe: Recipe
    train: Sequence[str]
    dev: str
    output: str
    work: str
    unlabelled: Sequence[str] = ()
    lexicon: str | None = None
    wordlist: str | None = None
    n_workers: int = 1
    overwrite: bool = False
    vectors: str | None = None
    tagger: str | None = None
    """A model of which all but the lemmatizer is kept."""
    jackknifed: Sequence[str] = ()
    """Files for the lemmatizer's guesser, in place of `train`."""
