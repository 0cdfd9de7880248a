"""The word list and the analyser have their say on a guesser's beam."""

import numpy as np
from numpy.typing import NDArray

from morphray.models.lemmatizers.guessers.base import Guesses
from morphray.models.lemmatizers.guessers.config import Reranking
from morphray.models.lemmatizers.vocabulary import Wordlist


def reranked(
    guesses: Guesses, config: Reranking, wordlist: Wordlist, is_offered: NDArray[np.bool_]
) -> Guesses:
    """`is_offered` says which guesses the analyser gives for their forms."""
    scores = guesses.scores + config.analysed * is_offered
    if config.listed:
        scores += config.listed * wordlist.has(guesses.lemmas)
    return guesses._replace(scores=scores)
