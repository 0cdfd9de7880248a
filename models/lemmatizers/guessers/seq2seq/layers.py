"""Monotonic attention (Raffel et al., 2017) with Luong's bilinear energy, and a linear-chain CRF."""

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid


class MonotonicAttention(nn.Module):
    """Each step walks on from where the last one stopped, and stops at a place with a learned probability.

    The alignment is the expectation of that walk, in training and in decoding alike.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width, bias=False)
        self.offset = nn.Parameter(torch.tensor(-1.0))

    def forward(self, queries: Tensor, memory: Tensor, is_place: Tensor, previous: Tensor) -> Tensor:
        """Alignments [words, steps, places], from queries [words, steps, width] and the last alignment."""
        return (
            expected_alignments(self.query(queries) @ memory.mT + self.offset, previous) * is_place[:, None]
        )


def expected_alignments(energies: Tensor, previous: Tensor) -> Tensor:
    """In logarithms, as the paper's division by a running product fails once that is small."""
    passes = logsigmoid(-energies)
    passed = passes.cumsum(-1) - passes
    moves = (passed + logsigmoid(energies))[..., None, :] - passed[..., None]  # [words, steps, from, to]
    alignments = [previous[:, None]]
    for move in moves.clamp(-30, 0).exp().triu().unbind(1):
        alignments.append(alignments[-1] @ move)
    return torch.cat(alignments[1:], 1)


class Crf(nn.Module):
    """Scores are [words, steps, symbols]. `is_step` [words, steps] is true for a first run of each word's."""

    def __init__(self, n_symbols: int) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(n_symbols, n_symbols))  # [from, to]

    def loss(self, scores: Tensor, symbols: Tensor, is_step: Tensor) -> Tensor:
        """The negative log probability of each word's symbols."""
        path = (scores.gather(2, symbols[..., None])[..., 0] * is_step).sum(1)
        path = path + (self.transitions[symbols[:, :-1], symbols[:, 1:]] * is_step[:, 1:]).sum(1)
        odds, (totals, *steps) = self.transitions.exp(), scores.unbind(1)
        for step, is_on in zip(steps, is_step[:, 1:, None].unbind(1), strict=True):
            peak = totals.detach().amax(1, keepdim=True)
            totals = torch.where(is_on, ((totals - peak).exp() @ odds).log() + peak + step, totals)
        return totals.logsumexp(1) - path

    def best(self, scores: Tensor, is_step: Tensor) -> Tensor:
        """The best symbols [words, steps], by Viterbi's algorithm. They are 0 past a word's steps."""
        totals, pointers = scores[:, 0], []
        stay = torch.arange(scores.shape[2], device=scores.device)
        for step, is_on in zip(scores.unbind(1)[1:], is_step[:, 1:, None].unbind(1), strict=True):
            best, source = (totals[..., None] + self.transitions).max(1)
            totals = torch.where(is_on, best + step, totals)
            pointers.append(torch.where(is_on, source, stay))
        path = [totals.argmax(1, keepdim=True)]
        for source in reversed(pointers):
            path.append(source.gather(1, path[-1]))
        return torch.cat(path[::-1], 1) * is_step
