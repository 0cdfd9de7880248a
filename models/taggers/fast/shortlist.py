"""Most words take one of a few tags. A small alarm tells which words need the other tags scored too."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from morphray.models.base.matmul import linear
from morphray.models.taggers.config import SHORTLIST_FILE

N_TAGS, _N_ALARMS = 160, 64
_MARGIN = 4.0
"""The alarm goes off when one of its scores comes this close to the best tag's."""
_MISS_COST = 30.0
_STEPS, _STEP_WORDS, _LEARNING_RATE = 2500, 512, 0.03


@dataclass(frozen=True)
class Shortlist:
    tags: Tensor  # [N_TAGS], into the tagset
    alarm_vectors: Tensor  # [alarms, width]
    alarm_bias: Tensor  # [alarms]

    @classmethod
    def train(cls, states: Tensor, vectors: Tensor, bias: Tensor) -> Self:
        """The alarm learns the probability that a decoder's `vectors` and `bias` give to the other tags."""
        parts = states.split(4096)
        totals = torch.stack([linear(p, vectors, bias).softmax(-1).sum(0) for p in parts]).sum(0)
        tags, others = totals.argsort(descending=True, stable=True).tensor_split([N_TAGS])
        alarm = [start[others[:_N_ALARMS]].requires_grad_() for start in (vectors, bias)]
        optimiser, generator = torch.optim.Adam(alarm), torch.Generator().manual_seed(0)
        for step in range(_STEPS):
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / _STEPS)
            sample = states[torch.randint(len(states), (_STEP_WORDS,), generator=generator)]
            scores = linear(sample, vectors, bias)
            lead = linear(sample, *alarm).amax(-1) - scores[:, tags].amax(-1)
            wanted = (1 - scores.softmax(-1)[:, tags].sum(-1)).clamp(min=0)
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(
                lead, wanted, pos_weight=torch.tensor(_MISS_COST)
            ).backward()
            optimiser.step()
        return cls(tags.clone(), alarm[0].detach(), alarm[1].detach())

    def score(self, states: Tensor, vectors: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """The scores of the listed tags, and the numbers of the words for which those are not enough."""
        scores = linear(states, vectors[self.tags], bias[self.tags])
        alarms = linear(states, self.alarm_vectors, self.alarm_bias)
        return scores, (alarms.amax(-1) + _MARGIN > scores.amax(-1)).nonzero()[:, 0]

    def save(self, folder: Path) -> None:
        (folder / SHORTLIST_FILE).write_bytes(save(vars(self)))

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """A model with few tags has none."""
        return cls(**load_file(folder / SHORTLIST_FILE)) if (folder / SHORTLIST_FILE).exists() else None
