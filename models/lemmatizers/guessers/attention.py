"""Monotonic attention (Raffel et al., 2017) with Luong's bilinear energy."""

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
