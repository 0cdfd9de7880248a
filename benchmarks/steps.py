"""The CPU time of each step on a corpus's first units: python benchmarks/steps.py CORPUS LANG"""

import multiprocessing
import os
import sys
from collections.abc import Callable
from itertools import islice
from typing import Any

from morphray.models import store
from morphray.models.lemmatizers.cascade import Cascade
from morphray.models.lemmatizers.selector import AnalysisSelector
from morphray.models.lemmatizers.steps.voting import GuesserVote
from morphray.models.taggers.fast.floats import FloatEncoder
from morphray.models.taggers.fast.integers import IntegerEncoder, has_vnni
from morphray.models.taggers.fast.tagger import FastTagger
from morphray.pipeline import corpus, stages
from morphray.pipeline.analysers.hints import TypeAnalyser
from morphray.pipeline.job.isolation import ONE_HEAP
from morphray.pipeline.job.stages import EncodeStage
from morphray.pipeline.segmenter import Segmenter

N_UNITS = 4
OPTIONS = corpus.ReadOptions()
STEPS = {
    "segmenting": (Segmenter, "__call__"),
    "analysing types": (TypeAnalyser, "__call__"),
    "tagging": (FastTagger, "tag"),
    "  of which the biLSTM": (IntegerEncoder if has_vnni() else FloatEncoder, "__call__"),
    "  of which choosing tags": (FastTagger, "_decode"),
    "selected analyses": (AnalysisSelector, "__call__"),
    "lemmatizing": (Cascade, "lemmatize"),
    "  of which the guesser": (GuesserVote, "after"),
    "building Arrow": (stages, "build_column"),
    "encoding Parquet": (EncodeStage, "__call__"),
}


def clocked(step: Callable[..., Any], seconds: dict[str, float], name: str) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        with stages.WorkUnit(cpu_seconds=seconds).timed(name):
            return step(*arguments)

    return run


def main(url: str, lang: str) -> None:
    seconds = dict.fromkeys(STEPS, 0.0)
    for name, (owner, attribute) in STEPS.items():
        setattr(owner, attribute, clocked(getattr(owner, attribute), seconds, name))
    model, sources = store.locate(lang), corpus.discover([url], OPTIONS).sources
    steps = [stages.SegmentStage(model), stages.AnalyseStage(model), stages.ModelStage(model, threads=1)]
    steps.append(EncodeStage(model, "parquet"))
    layout, tasks = corpus.infer_layout(sources, OPTIONS), corpus.ReadPlan().extended(sources, OPTIONS).tasks
    units = (unit for task in tasks for unit in corpus.read_units(task, OPTIONS, frozenset()))
    words = 0
    for unit in islice(units, N_UNITS):
        work = stages.WorkUnit(corpus.parse(unit, layout, OPTIONS).documents)
        for stage in steps:
            work = stage(work)
        words += work.n_words
    print(f"µs a word, of {words:,} words")
    for name, spent in seconds.items():
        print(f"{name:<28}{spent / words * 1e6:5.1f}")


if __name__ == "__main__":
    os.environ.update(ONE_HEAP)  # read when a process starts
    with multiprocessing.get_context("spawn").Pool(1) as process:
        process.apply(main, sys.argv[1:])
