"""Tags with the default network's weights, at a fraction of its cost."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from morphray.models.base.arrays import Ints, bounds_of, ranges
from morphray.models.base.matmul import linear
from morphray.models.data.batch import Batch
from morphray.models.data.tags import Tagging
from morphray.models.taggers.default.network import DefaultNetwork
from morphray.models.taggers.fast.floats import FloatEncoder
from morphray.models.taggers.fast.integers import IntegerEncoder, has_vnni
from morphray.models.taggers.fast.shortlist import N_TAGS, Shortlist
from morphray.models.taggers.interface import Tagger
from morphray.models.taggers.neural import NeuralTagger, named
from morphray.models.taggers.windows import Windows

_WORDS_THAT_SHARE_TYPES = 1 << 15
"""In float32 a prepared type takes 4 KB, so this bounds the memory."""
_WORDS_FOR_SHORTLIST = 400_000


class SentenceEncoder(Protocol):
    sentences_at_once: int

    def mix(self, sums: Tensor, /) -> Tensor:
        """Each type's summed embeddings to its vector."""

    def prepare(self, vectors: Tensor, /) -> Any:
        """All that can be computed of some types before their context is known."""

    def __call__(self, prepared: Any, types: Ints, lengths: Ints) -> Tensor:
        """The states of sentences that lie end to end, the longest first: [words] -> [words, output_width]"""


def fastest(plain: NeuralTagger, folder: Path) -> Tagger:
    """The fastest way to run the tagger that was loaded from `folder`."""
    if not FastTagger.suits(plain):
        return plain
    return FastTagger(plain, Shortlist.load(folder), IntegerEncoder if has_vnni() else FloatEncoder)


class FastTagger:
    @torch.no_grad()
    def __init__(
        self,
        plain: NeuralTagger,
        shortlist: Shortlist | None,
        encoder: Callable[[DefaultNetwork], SentenceEncoder],
    ) -> None:
        assert isinstance(plain.network, DefaultNetwork)
        self._plain, self._network, self._shortlist = plain, plain.network.eval(), shortlist
        self._encoder = encoder(self._network)
        self._vectors, self._xpos_by_tag = self._network.decoder.tables()
        self._bias = self._network.decoder.bias.detach()

    @staticmethod
    def suits(plain: NeuralTagger) -> bool:
        network = plain.network
        is_small = (
            isinstance(network, DefaultNetwork) and not network.pretrained and network.context.num_layers == 1
        )
        return is_small and network.device.type == "cpu"

    @classmethod
    def fitted(cls, plain: NeuralTagger, text: Batch) -> Self:
        """With a shortlist, if there are tags enough to gain by one."""
        tagger = cls(plain, None, FloatEncoder)
        if len(tagger._bias) > 2 * N_TAGS:
            windows = Windows.of(text.bounds)
            lengths = windows.ends - windows.starts
            sample = np.arange(len(lengths))[:: lengths.sum() // _WORDS_FOR_SHORTLIST + 1]
            with torch.no_grad(), torch.random.fork_rng([]):
                torch.manual_seed(0)
                tagger._network.types.train()  # dropout makes the training text as doubtful as a new one
                states = torch.cat([states for _, states in tagger._states(text, windows, sample)])
                tagger._network.types.eval()
            tagger._shortlist = Shortlist.train(states, tagger._vectors, tagger._bias)
        return tagger

    def save(self, folder: Path) -> None:
        self._plain.save(folder)
        if self._shortlist:
            self._shortlist.save(folder)

    @torch.inference_mode()
    def tag(self, batch: Batch) -> Tagging:
        tags, xpos = np.zeros((2, len(batch.words)), np.int64)
        confidence = np.zeros(len(batch.words), np.float32)
        if not len(batch.words):
            return Tagging([], tags, confidence)
        windows = Windows.of(batch.bounds)
        for positions, states in self._states(batch, windows, np.arange(len(windows.starts))):
            found, confidence[positions] = self._decode(states)
            by_tag = self._xpos_by_tag.index_select(0, torch.from_numpy(found))
            tags[positions] = found
            xpos[positions] = by_tag.add_(self._network.decoder.xpos_by_state(states)).numpy().argmax(-1)
        tagset = self._network.tagset
        return Tagging(*named(tagset.tags, tagset.xpos, tags, xpos), confidence)

    def _states(self, batch: Batch, windows: Windows, chosen: Ints) -> Iterator[tuple[Ints, Tensor]]:
        """The words that the chosen windows answer for, and their states, some thousands at a time."""
        vectors = self._network.type_vectors(self._network.inputs(batch), self._encoder.mix)
        lengths = windows.ends - windows.starts
        order = chosen[np.argsort(-lengths[chosen], kind="stable")]
        cuts = np.flatnonzero(np.diff(np.cumsum(lengths[order]) // _WORDS_THAT_SHARE_TYPES)) + 1
        for group in np.split(order, cuts):
            positions = ranges(windows.starts[group], lengths[group])
            owners, bounds = np.repeat(group, lengths[group]), bounds_of(lengths[group])
            in_core = (positions >= windows.core_starts[owners]) & (positions < windows.core_ends[owners])
            used, types = np.unique(batch.words[positions], return_inverse=True)
            prepared = self._encoder.prepare(vectors.index_select(0, torch.from_numpy(used)))
            for part in np.array_split(
                np.arange(len(group)), -(-len(group) // self._encoder.sentences_at_once)
            ):
                at = slice(bounds[part[0]], bounds[part[-1] + 1])
                states, kept = self._encoder(prepared, types[at], lengths[group[part]]), in_core[at]
                yield positions[at][kept], states if kept.all() else states[torch.from_numpy(kept)]
            del prepared  # or the next group's would need room beside them

    def _decode(self, states: Tensor) -> tuple[Ints, NDArray[np.float32]]:
        if not self._shortlist:
            return _best(linear(states, self._vectors, self._bias))
        scores, doubtful = self._shortlist.score(states, self._vectors, self._bias)
        places, confidence = _best(scores)
        tags, at = self._shortlist.tags.numpy()[places], doubtful.numpy()
        tags[at], confidence[at] = _best(linear(states[doubtful], self._vectors, self._bias))
        return tags, confidence


def _best(scores: Tensor) -> tuple[Ints, NDArray[np.float32]]:
    """Numpy's argmax is ten times as fast as torch's."""
    chances = scores.softmax(-1).numpy()
    best = chances.argmax(-1)
    return best, chances[np.arange(len(best)), best]
