"""What a model asks of its tagger, and what tagging and training ask of each kind of network."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, Self, TypeVar

import torch
from torch import Tensor, nn

from morphray.models.base.arrays import Ints
from morphray.models.data.batch import Batch
from morphray.models.data.labels import LabelledBatch
from morphray.models.data.tags import Tagging
from morphray.models.taggers.decoder import Prediction, Targets
from morphray.models.taggers.tagset import Tagset


class Tagger(Protocol):
    def tag(self, batch: Batch) -> Tagging:
        """Tag every word, however long its sentence. No sentence has a say in another's tags."""

    def save(self, folder: Path) -> None: ...


if TYPE_CHECKING:  # it needs an extra
    from morphray.models.taggers.pretrained.encoder import PretrainedEncoder


class TypeCosts(Protocol):
    @property
    def costs(self) -> Ints:
        """[types]; sentences of like cost make the cheapest batches."""


InputsT = TypeVar("InputsT", bound=TypeCosts)


class Predictor(NamedTuple):
    predict: Callable[[Ints, Targets | None], Prediction]
    """Takes the types of equally long sentences, [sentences, words], and what is known of their tags."""
    tags: list[tuple[str, str]]
    """The UPOS and features that the predictions' numbers stand for. Predicting may add to them."""


class TaggingNetwork(nn.Module, ABC, Generic[InputsT]):
    """`known` holds the strings that have embeddings. With a config and a tagset, it rebuilds a network."""

    def __init__(
        self, known: dict[str, list[str]], tagset: Tagset, pretrained: "PretrainedEncoder | None" = None
    ) -> None:
        super().__init__()
        self.known, self.tagset, self.pretrained = known, tagset, pretrained

    @classmethod
    @abstractmethod
    def untrained(cls, config: Any, data: LabelledBatch) -> Self:
        """With the vocabulary and the tagset of the data."""

    @classmethod
    @abstractmethod
    def empty(cls, config: Any, known: dict[str, list[str]], tagset: Tagset, folder: Path) -> Self:
        """The network whose weights a tagger in `folder` holds."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @abstractmethod
    def inputs(self, batch: Batch) -> InputsT:
        """What the network needs to know of a batch's types."""

    @abstractmethod
    def set_frequencies(self, inputs: InputsT, words: Ints) -> None:
        """Take note of how often training will show each type."""

    @abstractmethod
    def forward(self, inputs: InputsT, words: Ints, targets: Targets) -> Tensor:
        """The loss, summed over the words of equally long sentences: [sentences, words]."""

    @abstractmethod
    def predictor(self, inputs: InputsT) -> Predictor:
        """Does once what can be done for each type, so it is right only while the weights stand still."""
