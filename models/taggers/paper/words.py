"""An embedding for each word in lower case."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor, nn

from morphray.models.base.arrays import Ints
from morphray.models.taggers.paper.vectors import WordVectors

UNKNOWN = 0
_SINGLETON_DROPOUT = 0.5


class WordEmbeddings(nn.Module):
    """Numbers count UNK, then the words of training, then the words that have only a pretrained vector.

    No gradient ever reaches the last, so they lie in a table that optimisers and checkpoints leave alone.
    """

    singletons: Tensor

    def __init__(self, trained: list[str], untrained: list[str], width: int) -> None:
        super().__init__()
        self._words = pa.array(trained + untrained, pa.string())
        self.trained = _table(1 + len(trained), width, freeze=False)
        self.untrained = _table(len(untrained), width, freeze=True) if untrained else None
        self.register_buffer("singletons", torch.zeros(1 + len(self._words), dtype=torch.bool), False)

    def number(self, forms: pa.StringArray) -> Ints:
        numbers: Ints = pc.index_in(pc.utf8_lower(forms), self._words).fill_null(-1).to_numpy() + 1
        return numbers

    @torch.no_grad()
    def start_from(self, vectors: WordVectors) -> None:
        rows = pc.index_in(self._words, pa.array(vectors.words, pa.string())).fill_null(-1).to_numpy()
        trained, untrained = np.split(rows, [self.trained.num_embeddings - 1])
        found = np.flatnonzero(trained >= 0)
        self.trained.weight[found + 1] = torch.from_numpy(vectors.values[trained[found]])
        if self.untrained:
            self.untrained.weight.copy_(torch.from_numpy(vectors.values[untrained]))

    def set_frequencies(self, numbers: Ints) -> None:
        """Take note of which of the training's words occur once: UNK learns in their place."""
        self.singletons.copy_(torch.from_numpy(np.bincount(numbers, minlength=len(self.singletons)) == 1))

    def forward(self, numbers: Tensor) -> Tensor:
        """[words] -> [words, width]"""
        if self.training:
            hidden = torch.rand(len(numbers), device=numbers.device) < _SINGLETON_DROPOUT
            numbers = numbers.masked_fill(self.singletons[numbers] & hidden, UNKNOWN)
        beyond = (numbers - self.trained.num_embeddings)[:, None]
        vectors: Tensor = self.trained(numbers[:, None].masked_fill(beyond >= 0, UNKNOWN))
        return vectors.where(beyond < 0, self.untrained(beyond.clamp(min=0))) if self.untrained else vectors


def _table(n_words: int, width: int, freeze: bool) -> nn.EmbeddingBag:
    """FeatureBags of one word each, as those are stored in 8 bits."""
    table = nn.EmbeddingBag(n_words, width, mode="sum", sparse=True, _weight=torch.zeros(n_words, width))
    return table.requires_grad_(not freeze)
