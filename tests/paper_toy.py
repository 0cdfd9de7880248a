"""The paper's taggers in miniature, on the toy grammar with an analyser of its own."""

from dataclasses import replace

import numpy as np
import torch
import toy
from cases import with_analyses

from morphray.models.data.batch import Analysis, Batch
from morphray.models.data.labels import LabelledBatch
from morphray.models.taggers.neural import NeuralTagger
from morphray.models.taggers.paper.config import PaperConfig
from morphray.models.training.loop import TrainingSet

WIDTHS = {name: 12 for name in PaperConfig.model_fields if name.endswith("width")} | {"category_width": 3}
CATEGORIES = {"sg": "Number=Sing", "pl": "Number=Plur"}
VARIANTS = [(d, a) for d in ("mc", "seq") for a in ("none", "emb-tag", "emb-cat", "atn-tag", "atn-cat")]


def config(decoder="mc", analyses="none", vectors=None):
    return PaperConfig(
        decoder=decoder, analyses=analyses, categories=CATEGORIES, dropout=0.1, vectors=vectors, **WIDTHS
    )


def with_tags(batch, tags_of):
    analyses = [[Analysis(form, tag) for tag in tags_of(form)] for form in batch.forms.to_pylist()]
    return with_analyses(batch, analyses)


def _tags(form):
    if form.endswith("en"):
        return ["N:pl", "V:pl"]
    return ["N:sg"] if form in toy.NOUNS else ["V:sg"] if form in toy.VERBS.values() else []


def batch(sentences):
    return with_tags(Batch.from_sentences(sentences), _tags)


def labelled(examples):
    data = LabelledBatch.from_sentences(example.words for example in examples)
    return replace(data, batch=with_tags(data.batch, _tags))


def untrained(decoder="mc", analyses="none", vectors=None):
    torch.manual_seed(0)
    return NeuralTagger.untrained(config(decoder, analyses, vectors), labelled(toy.examples(40)))


def training_set(decoder="mc", analyses="none", **schedule):
    changed = toy.SCHEDULE.model_copy(update={"learning_rate": 0.05, "epochs": 4} | schedule)
    train, dev = labelled(toy.examples(200)), labelled(toy.examples(30, seed=1))
    return TrainingSet(config(decoder, analyses), changed, train, np.ones(200, int), dev)
