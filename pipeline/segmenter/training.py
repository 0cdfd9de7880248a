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

from morphray.models.base.arrays import Ints, Mask, bounds_of
from morphray.models.base.files import open_text, write_file
from morphray.models.data import conllu
from morphray.pipeline.languages import load_language
from morphray.pipeline.segmenter import kinds as k
from morphray.pipeline.segmenter.context import ContextBuilder
from morphray.pipeline.segmenter.features import STEM, WEIGHT_BITS, FeatureWindow, WordStatistics, hashed
from morphray.pipeline.segmenter.kinds import has
from morphray.pipeline.segmenter.rules import find_sentences, read_stops
from morphray.pipeline.segmenter.scorer import (
    WEIGHT_STEP,
    BoundaryScorer,
    LinearModel,
    doubtful_starts,
    start_window,
)

_RAREST = 3
_SHARES = [0.02, 0.1, 0.3, 0.6, 0.9]
_FREQUENT = 20
_DECAY = 1.0

SENTENCE_TEMPLATES = (
    "rule",
    "rule shape[before] shape[head]",
    "rule shape[before] shape[first] shape[head] shape[after]",
    "rule shape[earlier] shape[before] shape[head]",
    "rule shape[head] shape[after] shape[later]",
    "rule shape[head] casing[head]",
    "rule shape[before] shape[first] shape[head] casing[head]",
    "rule shape[head] casing[head] shape[after]",
    "rule shape[before] casing[before] shape[head]",
    "rule shape[after] casing[after] casing[head]",
    "rule since shape[before]",
    "rule since casing[head] paused",
    "rule until shape[head]",
    "rule quoted shape[before]",
    "rule opening since",
    "rule word[earlier] shape[before]",
    "rule word[before]",
    "rule word[head] shape[head]",
    "rule word[after] shape[head]",
    "rule word[later] shape[after]",
    "rule last2[earlier] shape[before]",
    "rule last2[before] shape[before]",
    "rule last2[before] since",
    "rule last2[head] shape[after]",
    "rule last2[after]",
)


def learn_casing(build_context: ContextBuilder, documents: Iterable[str]) -> WordStatistics:
    """For each word and stem, how often it has a capital inside a sentence, in a few steps."""
    found = []
    documents = iter(documents)
    while texts := list(islice(documents, 2000)):
        context = build_context(pa.array(texts, pa.string()))
        at = np.flatnonzero(has(context.before, k.LOWER | k.COMMA) & has(context.kinds, k.LOWER | k.CAPITAL))
        ids, text = context.tokens.ids[at], hashed(context.skeletons)
        counts = [np.bincount(ids, w, len(text.lengths)) for w in (None, has(context.kinds[at], k.CAPITAL))]
        found.append((text.hashes, text.beginnings(STEM), *counts))
    words, stems, n_inside, n_capital = map(np.concatenate, zip(*found, strict=True))
    levels = {}
    for name, keys in ("casing", words), ("stem_casing", stems):
        keys, ids = np.unique(keys, return_inverse=True)
        total, capital = np.bincount(ids, n_inside), np.bincount(ids, n_capital)
        steps = 1 + 2 * np.digitize(capital / total.clip(1), _SHARES) + (total >= _FREQUENT)
        levels[name] = keys[total >= _RAREST], steps[total >= _RAREST]
    return WordStatistics.of(levels)


def learn_sentences(
    build_context: ContextBuilder, sentences: Sequence[str], statistics: WordStatistics
) -> LinearModel:
    """Learn from the doubtful boundaries of the sentences, joined by spaces."""
    context = build_context(pa.array([" ".join(sentences)]))
    draft = find_sentences(context, read_stops(context))
    at = doubtful_starts(draft)
    gold = np.isin(context.tokens.starts[at], bounds_of([len(sentence) + 1 for sentence in sentences]))
    return fit(SENTENCE_TEMPLATES, start_window(draft, at, statistics), gold)


def fit(templates: tuple[str, ...], window: FeatureWindow, targets: Mask) -> LinearModel:
    """Logistic regression with L2 decay, by L-BFGS."""
    slots: Ints = np.stack(list(window.slots(templates)))  # [templates, places]
    # Scaling each weight by its frequency makes the optimiser converge in a fraction of the steps.
    scale = (_DECAY + 0.05 * np.bincount(slots.ravel(), minlength=2**WEIGHT_BITS)) ** -0.5
    scaled = torch.zeros(2**WEIGHT_BITS, dtype=torch.float64)

    def loss() -> float:
        weights = scaled.numpy() * scale
        scores = weights[slots].sum(0)
        errors = (1 + np.tanh(scores / 2)) / 2 - targets
        gradient = np.bincount(slots.ravel(), np.tile(errors, len(slots)), len(weights)) + _DECAY * weights
        scaled.grad = torch.from_numpy(gradient * scale)
        return float(np.logaddexp(0, scores).sum() - scores[targets].sum() + _DECAY / 2 * weights @ weights)

    torch.optim.LBFGS([scaled], max_iter=60, history_size=10, line_search_fn="strong_wolfe").step(loss)
    steps = np.round(scaled.numpy() * scale / WEIGHT_STEP)
    return LinearModel(templates, steps.clip(-127, 127).astype(np.int8))


def _documents(url: str) -> Iterator[str]:
    with open_text(url) as lines:
        yield from (json.loads(line)["text"] for line in lines)


def main(
    treebanks: Annotated[list[str], typer.Argument(help="CoNLL-U files with SpaceAfter=No.")],
    lang: Annotated[str, typer.Option(help="The language whose rules the scorer revises.")],
    text: Annotated[str, typer.Option(help="JSON Lines with a `text` key: millions of unlabelled words.")],
    output: Annotated[Path, typer.Option(help="The safetensors file to write.")],
) -> None:
    """Train the scorer for doubtful sentence boundaries."""
    build_context = ContextBuilder(load_language(lang).segmenter)
    sentences = [sentence.text() for url in treebanks for sentence in conllu.read(url)]
    statistics = learn_casing(build_context, _documents(text))
    scorer = BoundaryScorer(statistics, {"sentences": learn_sentences(build_context, sentences, statistics)})
    write_file([scorer.to_bytes()], str(output))


if __name__ == "__main__":
    typer.run(main)
