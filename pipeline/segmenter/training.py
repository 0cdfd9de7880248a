"""Train a boundary scorer: `python -m morphray.pipeline.segmenter.training --help`."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import pyarrow as pa
import torch
import typer
from numpy.typing import NDArray

from morphray.models.base.arrays import bounds_of
from morphray.models.base.files import open_text
from morphray.models.data import conllu
from morphray.pipeline.languages import load_language
from morphray.pipeline.segmenter import kinds as k
from morphray.pipeline.segmenter.context import has
from morphray.pipeline.segmenter.draft import Rules
from morphray.pipeline.segmenter.features import CASING_BITS, WEIGHT_BITS, Hashes, doubtful, features, slots
from morphray.pipeline.segmenter.scorer import Scorer

_RAREST = 3
_SHARES = [0.02, 0.1, 0.3, 0.6, 0.9]
_FREQUENT = 20
_DECAY = 1.0


def learn_casing(rules: Rules, documents: Iterable[str]) -> NDArray[np.uint8]:
    """For each word and stem, how often it has a capital inside a sentence, in a few steps; 0 if unknown."""
    counts = np.zeros((2, 2**CASING_BITS), np.int64)
    documents = iter(documents)
    while texts := list(islice(documents, 500)):
        draft = rules(pa.array(texts, pa.string()))
        context, hashes = draft.context, Hashes.of(draft.skeletons)
        at = np.flatnonzero(has(context.before, k.LOWER | k.PAUSE) & has(context.kinds, k.LOWER | k.CAPITAL))
        capital = has(context.kinds[at], k.CAPITAL).astype(np.intp)
        for keys in hashes.whole, hashes.stem:
            np.add.at(counts, (capital, slots(CASING_BITS, keys)[draft.tokens.ids[at]]), 1)
    total = counts.sum(0)
    steps = 1 + 2 * np.digitize(counts[1] / total.clip(1), _SHARES) + (total >= _FREQUENT)
    return np.where(total >= _RAREST, steps, 0).astype(np.uint8)


def train(rules: Rules, sentences: Sequence[str], casing: NDArray[np.uint8]) -> Scorer:
    """Logistic regression on the doubtful boundaries of the sentences, joined by spaces."""
    draft = rules(pa.array([" ".join(sentences)]))
    at = doubtful(draft)
    gold = np.isin(draft.tokens.starts[at], bounds_of([len(sentence) + 1 for sentence in sentences]))
    inputs = torch.from_numpy(np.stack(list(features(draft, at, casing))))  # [features, boundaries]
    targets = torch.from_numpy(gold).float()
    weights = torch.zeros(2**WEIGHT_BITS, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=300, history_size=10, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        scores = weights[inputs].sum(0)
        value = torch.nn.functional.binary_cross_entropy_with_logits(scores, targets, reduction="sum")
        value = value + _DECAY / 2 * weights.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    # Coarse steps cost no accuracy, and let the file shrink.
    return Scorer((weights.detach().mul(32).round().numpy() / 32).astype(np.float16), casing)


def _documents(url: str) -> Iterator[str]:
    with open_text(url) as lines:
        yield from (json.loads(line)["text"] for line in lines)


def main(
    treebanks: Annotated[list[str], typer.Argument(help="CoNLL-U files with SpaceAfter=No.")],
    lang: Annotated[str, typer.Option(help="The language whose rules the scorer revises.")],
    text: Annotated[str, typer.Option(help="JSON Lines with a `text` key: millions of unlabelled words.")],
    output: Annotated[Path, typer.Option(help="The .npz file to write.")],
) -> None:
    """Train the scorer for doubtful sentence boundaries."""
    rules = Rules(load_language(lang).segmenter)
    sentences = [sentence.text() for url in treebanks for sentence in conllu.read(url)]
    scorer = train(rules, sentences, learn_casing(rules, _documents(text)))
    with output.open("wb") as file:
        scorer.save(file)


if __name__ == "__main__":
    typer.run(main)
