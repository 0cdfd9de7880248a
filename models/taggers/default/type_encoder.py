"""A vector for each type, from its features alone."""

import numpy as np
import torch
from torch import Tensor, nn

from morphray.models.base.arrays import Ints, bounds_of
from morphray.models.base.devices import to_device
from morphray.models.base.matmul import Linear
from morphray.models.taggers.config import TaggerConfig
from morphray.models.taggers.default.features import FeatureBags, FeatureVocabulary


class TypeEncoder(nn.Module):
    """Sums the embeddings within each group of features, and mixes the groups in a two-layer network."""

    keep_rates: Tensor

    def __init__(self, config: TaggerConfig, n_features: int) -> None:
        super().__init__()
        self.group_dropout = config.group_dropout
        table = torch.empty(n_features, config.embedding_width).normal_(std=0.1)
        self.embeddings = nn.EmbeddingBag.from_pretrained(table, freeze=False, mode="sum", sparse=True)
        self.register_buffer("keep_rates", torch.ones(n_features), persistent=False)
        self.mix = nn.Sequential(
            nn.Dropout(config.dropout),
            Linear(FeatureVocabulary.N_GROUPS * config.embedding_width, 2 * config.type_width),
            nn.ReLU(),
            Linear(2 * config.type_width, config.type_width),
            nn.LayerNorm(config.type_width),
        )

    def set_frequencies(self, groups: list[FeatureBags], words: Ints) -> None:
        """Have training hide each feature the more often the rarer it is, as real text has many new ones."""
        counts = np.zeros(len(self.keep_rates))
        for bags in groups:
            uses = np.bincount(bags.of_types[words], minlength=len(bags.bounds) - 1)
            counts += np.bincount(bags.features, np.repeat(uses, np.diff(bags.bounds)), len(counts))
        self.keep_rates.copy_(torch.from_numpy(counts / (counts + 1.5)))

    def forward(self, groups: list[FeatureBags], types: Ints) -> Tensor:
        """[types] -> [types, type_width]"""
        vectors: Tensor = self.mix(self.sums(groups, types))
        return vectors

    def sums(self, groups: list[FeatureBags], types: Ints) -> Tensor:
        """[types] -> [types, groups * embedding_width]"""
        summed = torch.stack([self._sum(bags, bags.of_types[types]) for bags in groups], dim=1)
        if self.training:  # [types, groups, embedding_width]
            summed = summed * (torch.rand_like(summed[..., :1]) >= self.group_dropout)
        return summed.flatten(1)

    def _sum(self, bags: FeatureBags, rows: Ints) -> Tensor:
        device = self.keep_rates.device
        distinct, inverse = np.unique(rows, return_inverse=True)
        numbers, sizes = bags.take(distinct)
        features = to_device(numbers, device)
        weights = to_device((np.repeat(sizes, sizes) ** -0.5).astype(np.float32), device)
        if self.training:
            weights = weights * (torch.rand_like(weights) < self.keep_rates[features])
        sums: Tensor = self.embeddings(features, to_device(bounds_of(sizes)[:-1], device), weights)
        return sums.index_select(0, to_device(inverse, device))
