"""A teacher's labels: for what the training files leave unknown, and for unlabelled text."""

import hashlib
import json
import sys
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import islice
from typing import Any

import fsspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import ray
import torch
from ray.util import ActorPool

from morphray.models import store
from morphray.models.base.arrays import owners
from morphray.models.config import ModelConfig
from morphray.models.data.batch import Batch
from morphray.models.data.labels import Label, Word
from morphray.models.data.tags import Tag, Tagging
from morphray.models.taggers.neural import NeuralTagger
from morphray.models.training.sources import Example
from morphray.pipeline.analysers.hints import Hints
from morphray.pipeline.training.data import Material
from morphray.pipeline.training.trainer import Trained
from morphray.pipeline.training.unlabelled import Shard
from morphray.pipeline.training.workers import Workers


def completed(gold: Sequence[Example], teacher: Trained, material: Material) -> list[Example]:
    """The examples with a full label for every word. What was known stays."""
    fs, path = fsspec.url_to_fs(f"{teacher.url}/completed.parquet")
    partial = [i for i, example in enumerate(gold) if not all(word.label.tag() for word in example.words)]
    if not partial:
        return list(gold)
    if not fs.exists(path):
        print(f"teacher: completing the labels of {len(partial):,} sentences", file=sys.stderr)
        data = material.labelled(gold[i] for i in partial)
        tagger = deepcopy(teacher.tagger)
        tagger.hasten()
        _store(fs, path, data.batch, tagger.complete(data))
    examples = list(gold)
    for i, found in zip(partial, _load(fs, path), strict=True):
        words = [word._replace(label=full.label) for word, full in zip(gold[i].words, found, strict=True)]
        examples[i] = gold[i]._replace(words=words)
    return examples


def model_labelled(
    shards: Sequence[Shard], lang: str, teacher: Trained, workers: Workers
) -> Iterator[Example]:
    """Each shard is stored under a hash of its text as soon as it is labelled, and never labelled again."""
    fs, root = fsspec.url_to_fs(f"{teacher.url}/model-labelled")
    fs.makedirs(root, exist_ok=True)
    named = {
        f"{root}/{hashlib.sha256(json.dumps(shard).encode()).hexdigest()[:16]}.parquet": shard
        for shard in shards
    }
    missing = [path for path in named if not fs.exists(path)]
    if missing:
        workers.start()
        remote = ray.remote(num_cpus=1, num_gpus=int(workers.use_gpu()), max_restarts=3, max_task_retries=3)
        actors: list[Any] = [
            remote(_Labeller).remote(lang, teacher.model_url, workers.threads) for _ in range(workers.n)
        ]
        done = ActorPool(actors).map_unordered(lambda a, path: a.label.remote(named[path], fs, path), missing)
        for n, _ in enumerate(done, len(named) - len(missing) + 1):
            print(f"teacher: labelled shard {n} of {len(named)}", file=sys.stderr)
        for actor in actors:
            ray.kill(actor)
    return (Example(words) for path in named for words in _load(fs, path))


class _Labeller:
    def __init__(self, lang: str, model_url: str, threads: int) -> None:
        torch.set_num_threads(threads)
        folder = store.locate(lang, model_url)
        config = ModelConfig.load(folder)
        self._hints = Hints(config.analyser, folder)
        self._tagger = NeuralTagger.load(config.tagger, folder, "cuda" if ray.get_gpu_ids() else "cpu")
        self._tagger.hasten()

    def label(self, shard: Shard, fs: fsspec.AbstractFileSystem, path: str) -> None:
        batch = self._hints(Batch.from_sentences(shard))
        _store(fs, path, batch, self._tagger.tag(batch))


def _store(fs: fsspec.AbstractFileSystem, path: str, batch: Batch, tagging: Tagging) -> None:
    columns = {
        name: pa.array(tags).take(tagging.words)
        for name, *tags in zip(Tag._fields, *tagging.tags, strict=True)
    }
    columns |= {"form": batch.forms.take(batch.words), "confidence": tagging.confidence}
    columns["sentence"] = owners(batch.bounds)
    with fs.open(f"{path}.partial", "wb") as file:
        pq.write_table(pa.table(columns), file, compression="zstd")
    fs.mv(f"{path}.partial", path)


def _load(fs: fsspec.AbstractFileSystem, path: str) -> Iterator[list[Word]]:
    with fs.open(path) as file:
        table = pq.read_table(file)
    rows = zip(*(table[name].to_pylist() for name in ("form", *Tag._fields)), strict=True)
    for size in np.bincount(table["sentence"]):
        yield [Word(form, None, Label(*tag)) for form, *tag in islice(rows, size)]
