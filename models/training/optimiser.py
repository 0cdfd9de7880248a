"""How gradients change weights. A step touches only the embeddings that it used."""

from typing import Any

import torch
from torch import nn

from morphray.models.taggers.interface import TaggingNetwork
from morphray.models.training.config import Schedule

_WARM_UP = 0.06
_BETAS = (0.9, 0.98)
_MAX_NORM = 2.0


def rise_and_fall(done: float) -> float:
    """The share of the peak rate, when this share of the training is done."""
    return min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))


class Optimiser:
    """Adam, with a rate that rises and then falls to nothing; or SGD, with one that decays in stages."""

    def __init__(self, network: TaggingNetwork[Any], schedule: Schedule) -> None:
        bags = (module for module in network.modules() if isinstance(module, nn.EmbeddingBag))
        sparse = [bag.weight for bag in bags if bag.sparse and bag.weight.requires_grad]
        pretrained = (
            [p for p in network.pretrained.parameters() if p.requires_grad] if network.pretrained else []
        )
        apart = {id(p) for p in sparse + pretrained}
        own = [p for p in network.parameters() if p.requires_grad and id(p) not in apart]
        self._dense, self._sgd = own + pretrained, schedule.sgd
        self._optimisers: list[torch.optim.Optimizer]
        if self._sgd:
            groups = [{"params": params, "peak": self._sgd.learning_rate} for params in (self._dense, sparse)]
            self._optimisers = [torch.optim.SGD(groups)]
        else:
            groups = [
                {"params": own, "peak": schedule.learning_rate},
                {"params": pretrained, "peak": schedule.pretrained_learning_rate},
            ]
            self._optimisers = [
                torch.optim.AdamW(groups, betas=_BETAS, weight_decay=0.05, fused=True),
                torch.optim.SparseAdam(
                    [{"params": sparse, "peak": schedule.embedding_learning_rate}], eps=1e-5
                ),
            ]

    def step(self, done: float, n_steps: int) -> None:
        """Apply and clear the gradients, when this share of the training and this many steps are done."""
        if sgd := self._sgd:
            max_norm, share = sgd.max_norm, sgd.decay ** (n_steps // sgd.decay_steps)
        else:
            max_norm, share = _MAX_NORM, rise_and_fall(done)
        nn.utils.clip_grad_norm_(self._dense, max_norm)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * share
            optimiser.step()
            optimiser.zero_grad()

    def state(self) -> list[dict[str, Any]]:
        return [optimiser.state_dict() for optimiser in self._optimisers]

    def restore(self, states: list[dict[str, Any]]) -> None:
        for optimiser, state in zip(self._optimisers, states, strict=True):
            optimiser.load_state_dict(state)
