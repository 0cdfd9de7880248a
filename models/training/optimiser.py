"""Adam, with a rate that rises and then falls to nothing. A step touches only the embeddings that it used."""

from typing import Any

import torch
from torch import nn

from morphray.models.taggers.network import Network
from morphray.models.training.config import Schedule

_WARM_UP = 0.06
_BETAS = (0.9, 0.98)
_MAX_NORM = 2.0


class Optimiser:
    def __init__(self, network: Network, schedule: Schedule) -> None:
        sparse = [network.types.embeddings.weight]
        pretrained = (
            [p for p in network.pretrained.parameters() if p.requires_grad] if network.pretrained else []
        )
        apart = {id(p) for p in sparse + pretrained}
        own = [p for p in network.parameters() if p.requires_grad and id(p) not in apart]
        groups = [
            {"params": own, "peak": schedule.learning_rate},
            {"params": pretrained, "peak": schedule.pretrained_learning_rate},
        ]
        self._dense = own + pretrained
        self._optimisers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(groups, betas=_BETAS, weight_decay=0.05, fused=True),
            torch.optim.SparseAdam([{"params": sparse, "peak": schedule.embedding_learning_rate}], eps=1e-5),
        ]

    def step(self, done: float) -> None:
        """Apply and clear the gradients, when this share of the training is done."""
        nn.utils.clip_grad_norm_(self._dense, _MAX_NORM)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            optimiser.step()
            optimiser.zero_grad()

    def state(self) -> list[dict[str, Any]]:
        return [optimiser.state_dict() for optimiser in self._optimisers]

    def restore(self, states: list[dict[str, Any]]) -> None:
        for optimiser, state in zip(self._optimisers, states, strict=True):
            optimiser.load_state_dict(state)
