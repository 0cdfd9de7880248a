"""Decoding a batch of forms."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from morphray.models.lemmatizers.guessers.seq2seq.network import (
    IMPOSSIBLE,
    DecoderState,
    Seq2SeqNetwork,
    up_to_end,
)
from morphray.models.lemmatizers.guessers.seq2seq.symbols import END, Seq2SeqInputs

MOST_GROWTH = 6
"""The decoder writes at most so many characters more than the form has. A CRF may outvote its END."""
_HOPELESS = -9.0
"""Below this log probability only a word's best hypothesis goes on, so an easy word costs one."""

Found = tuple[int, list[int], float]
"""A word, the symbols of a lemma, and their log probability."""


@torch.inference_mode()
def search(network: Seq2SeqNetwork, inputs: Seq2SeqInputs, beam: int) -> list[Found]:
    if network.crf is None:
        return list(_beam_search(network, inputs, beam))
    # As in the thesis, the decoder runs greedily, and the CRF then chooses anew among its scores.
    greedy = [torch.tensor(symbols) for _, symbols, _ in sorted(_beam_search(network, inputs, 1))]
    lemmas = torch.nn.utils.rnn.pad_sequence(greedy, True, END).to(inputs.forms.device)
    scores = network.follow(inputs, lemmas)
    scores[:, 0, END] = IMPOSSIBLE
    return [(i, symbols, 0) for i, symbols in enumerate(network.crf.best(scores, up_to_end(lemmas)).tolist())]


def _beam_search(network: Seq2SeqNetwork, inputs: Seq2SeqInputs, beam: int) -> Iterator[Found]:
    """The hypotheses of all words stand in one list, which a finished one leaves."""
    state, previous = network.encode(inputs)
    n_words, last_steps = len(previous), state.is_place.sum(1).cpu().numpy() - 1 + MOST_GROWTH
    words, totals, written = np.arange(n_words), np.zeros(n_words), np.zeros((n_words, 0), np.int64)
    room = np.full(n_words, beam)
    for step in range(last_steps.max() + 1):
        scores, state = network.decode(previous[:, None], state)
        scores, symbols = _next_symbols(
            scores[:, 0], beam, step == 0, torch.from_numpy(last_steps[words] == step)
        )
        sources = np.repeat(np.arange(len(words)), symbols.shape[1])
        totals = totals[sources] + scores.flatten().cpu().numpy()
        order = np.lexsort((-totals, words[sources]))
        words = words[sources[order]]
        ranks = np.arange(len(order)) - np.searchsorted(words, words)
        is_needed = (ranks == 0) & (room[words] == beam)
        kept = (ranks < room[words]) & ((totals[order] > _HOPELESS) | is_needed)
        words, order = words[kept], order[kept]
        totals, sources = totals[order], sources[order]
        written = np.column_stack([written[sources], symbols.flatten().cpu().numpy()[order]])
        ended = written[:, -1] == END
        yield from zip(words[ended].tolist(), written[ended].tolist(), totals[ended].tolist(), strict=True)
        room -= np.bincount(words[ended], minlength=n_words)
        if ended.all():
            return
        words, totals, written = words[~ended], totals[~ended], written[~ended]
        rows, previous = (torch.tensor(x, device=scores.device) for x in (sources[~ended], written[:, -1]))
        state = DecoderState(*(part.index_select(0, rows) for part in state))


def _next_symbols(scores: Tensor, beam: int, is_first: bool, is_last: Tensor) -> tuple[Tensor, Tensor]:
    """The log probabilities of the best symbols, and those, as [hypotheses, beam at most]."""
    scores = scores.log_softmax(1)
    scores[is_last, END + 1 :] = -torch.inf
    if is_first:
        scores[:, END] = -torch.inf
    return scores.topk(min(beam, scores.shape[1]))
