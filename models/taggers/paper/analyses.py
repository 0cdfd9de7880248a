"""The four ways to take in a word's analyses: summed or attended to, as whole tags or as category values.

Each sees a word's analyses as a set of symbols, marked in a row that has a column for every known symbol.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from morphray.models.base.arrays import Ints
from morphray.models.data.batch import TAGS, Batch
from morphray.models.data.categories import categorise
from morphray.models.taggers.paper.config import PaperConfig


@dataclass(frozen=True)
class AnalysisMasks:
    """What the analyser offers for each type. Many types have the same set of tags."""

    marks: NDArray[np.bool_]  # [sets, symbols]
    of_types: Ints  # [types], into the sets

    @classmethod
    def of(cls, batch: Batch, config: PaperConfig, symbols: list[str]) -> Self:
        sets, of_types = _symbol_sets(batch, config)
        columns = {symbol: i for i, symbol in enumerate(symbols)}
        marks = np.zeros((len(sets), len(symbols)), bool)
        for row, offered in zip(marks, sets, strict=True):
            row[[columns[symbol] for symbol in offered if symbol in columns]] = True
        return cls(marks, of_types)


def symbols_of(batch: Batch, config: PaperConfig) -> list[str]:
    return sorted(set[str]().union(*_symbol_sets(batch, config)[0]))


def _symbol_sets(batch: Batch, config: PaperConfig) -> tuple[list[set[str]], Ints]:
    if config.analyses == "none":
        return [set()], np.zeros(len(batch.forms), np.int64)
    tags_of_types = pa.LargeListArray.from_arrays(batch.types.analysis_bounds, batch.types.column(TAGS))
    encoded = pc.dictionary_encode(pc.binary_join(tags_of_types, " "))
    sets = [set(tags.split()) for tags in encoded.dictionary.to_pylist()]
    if config.analyses.endswith("cat"):
        values = {tag: _values(tag, config) for tag in set[str]().union(*sets)}
        sets = [{value for tag in tags for value in values[tag]} for tags in sets]
    return sets, encoded.indices.to_numpy()


def _values(tag: str, config: PaperConfig) -> list[str]:
    pos, *attributes = tag.split(":")
    known, unknown = categorise(pos, attributes, config.categories)
    categories = {"POS": {pos}, "Other": set(unknown), **known}
    return [f"{category}={value}" for category, values in categories.items() for value in values]


class AnalysisEmbeddings(nn.Module):
    """The sum of the offered tags' embeddings; or a sum for each category, and those side by side."""

    slots: Tensor

    def __init__(self, config: PaperConfig, symbols: list[str]) -> None:
        super().__init__()
        by_category = config.analyses == "emb-cat"
        owners = np.array([symbol.partition("=")[0] if by_category else "" for symbol in symbols])
        slots = torch.as_tensor(owners[:, None] == np.unique(owners))  # [symbols, categories]
        self.register_buffer("slots", slots, persistent=False)
        width = config.category_width if by_category else config.analysis_width
        self.symbols = nn.Parameter(torch.zeros(len(symbols), width))
        self.width = slots.shape[1] * width

    def forward(self, offered: Tensor) -> Tensor:
        """[words, symbols] -> [words, width]"""
        return offered.float() @ (self.slots[:, :, None] * self.symbols[:, None, :]).flatten(1)


class Attention(nn.Module):
    """Luong's global attention, with the bilinear score, over the embeddings of the offered symbols."""

    def __init__(self, config: PaperConfig, n_symbols: int, width: int) -> None:
        super().__init__()
        self.symbols = nn.Parameter(torch.zeros(n_symbols, config.analysis_width))
        self.query = nn.Linear(width, config.analysis_width, bias=False)
        self.merge = nn.Linear(config.analysis_width + width, width)

    def weights(self, states: Tensor, offered: Tensor) -> Tensor:
        """[states, symbols]. They are all 0 for a word without analyses."""
        scores: Tensor = self.query(states) @ self.symbols.T
        return scores.masked_fill(~offered, -1e4).softmax(-1) * offered

    def forward(self, states: Tensor, offered: Tensor) -> Tensor:
        """[states, width] -> [states, width]"""
        context = self.weights(states, offered) @ self.symbols
        return torch.tanh(self.merge(torch.cat([context, states], dim=-1)))
