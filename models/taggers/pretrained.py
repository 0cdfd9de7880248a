"""A pretrained encoder's view of each word in its sentence, for teachers."""

import warnings
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from morphray.models.base.arrays import Ints, bounds_of, ranges
from morphray.models.base.devices import has_bfloat16, sent
from morphray.models.base.errors import MorphrayError
from morphray.models.taggers.config import PretrainedConfig

try:
    from tokenizers import Tokenizer
    from transformers import CONFIG_MAPPING, AutoConfig, AutoModel, AutoTokenizer, logging
except ImportError:
    raise MorphrayError("a teacher needs transformers: install morphray with its `teacher` extra") from None

_CONFIG_FILE = "encoder.json"
_TOKENIZER_FILE = "tokenizer.json"
_HEAD_PIECES, _TAIL_PIECES = 2, 3
"""A longer word loses its middle, so that a window of 100 words fits the encoder's 512 positions."""


@dataclass(frozen=True)
class Pieces:
    """The subwords of each type."""

    numbers: Ints
    bounds: Ints  # [types + 1]


class PretrainedEncoder(nn.Module):
    def __init__(self, config: PretrainedConfig, encoder: Any, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.encoder, self.tokenizer = encoder, tokenizer
        self.width = 2 * encoder.config.hidden_size
        self._opening, self._closing = tokenizer.encode("").ids
        self._frozen = [encoder.embeddings, *encoder.encoder.layer[: config.n_frozen_layers]]
        for module in self._frozen:
            module.requires_grad_(False)

    @classmethod
    def download(cls, config: PretrainedConfig) -> Self:
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            shape = CONFIG_MAPPING[config.model_type].from_pretrained(
                config.name, num_hidden_layers=config.n_layers
            )
            encoder = AutoModel.from_pretrained(
                config.name, config=shape, add_pooling_layer=False, dtype=torch.float32
            )
            tokenizer = AutoTokenizer.from_pretrained(config.name, config=shape)
            return cls(config, encoder, tokenizer.backend_tokenizer)
        except (OSError, ValueError) as error:
            raise MorphrayError(f"cannot load {config.name}: {str(error).splitlines()[0]}") from None

    @classmethod
    def load_empty(cls, config: PretrainedConfig, folder: Path) -> Self:
        """The encoder whose weights a tagger in `folder` holds."""
        encoder = AutoModel.from_config(
            AutoConfig.from_pretrained(folder / _CONFIG_FILE), add_pooling_layer=False
        )
        return cls(config, encoder, Tokenizer.from_file(str(folder / _TOKENIZER_FILE)))

    def save(self, folder: Path) -> None:
        self.encoder.config.to_json_file(folder / _CONFIG_FILE)
        self.tokenizer.save(str(folder / _TOKENIZER_FILE))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self._frozen:
            module.eval()
        return self

    def quantise(self) -> None:
        """Use 8-bit products on a CPU, except where the inputs have outliers that 8 bits cannot hold."""
        layers = {
            name: torch.ao.quantization.per_channel_dynamic_qconfig
            for name, module in self.encoder.named_modules()
            if isinstance(module, nn.Linear) and module.in_features == self.encoder.config.hidden_size
        }
        with warnings.catch_warnings(action="ignore"):
            torch.ao.quantization.quantize_dynamic(self.encoder, layers, inplace=True)

    def split(self, forms: list[str]) -> Pieces:
        encodings = self.tokenizer.encode_batch_fast(
            [form[-100:] for form in forms], add_special_tokens=False
        )
        split = [encoding.ids or [self._closing] for encoding in encodings]
        kept = [pieces[:_HEAD_PIECES] + pieces[_HEAD_PIECES:][-_TAIL_PIECES:] for pieces in split]
        numbers = np.array([piece for pieces in kept for piece in pieces], np.int64)
        return Pieces(numbers, bounds_of([len(pieces) for pieces in kept]))

    def forward(self, pieces: Pieces, words: Ints) -> Tensor:
        """The states of each word's first and last piece: [sentences, words] -> [sentences, words, width]."""
        sizes = pieces.bounds[words + 1] - pieces.bounds[words]
        lasts = sizes.cumsum(1)  # the opening piece comes before all
        totals = lasts[:, -1:]
        columns = np.arange(totals.max() + 2)
        numbers = np.where(columns == 0, self._opening, np.full_like(totals, self._closing))
        inside = (columns >= 1) & (columns <= totals)
        numbers[inside] = pieces.numbers[ranges(pieces.bounds[words].ravel(), sizes.ravel())]
        device = self.encoder.device
        inputs = (sent(a, device) for a in (numbers, columns <= totals + 1))
        with torch.autocast(device.type, torch.bfloat16) if has_bfloat16(device) else nullcontext():
            states: Tensor = self.encoder(*inputs).last_hidden_state.float()  # [sentences, pieces, hidden]
        ends = sent(np.stack([lasts - sizes + 1, lasts], -1), device)  # [sentences, words, 2]
        return states[torch.arange(len(words), device=device)[:, None, None], ends].flatten(2)
