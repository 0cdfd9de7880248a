"""The job's stages in plain processes, without Ray: python benchmarks/plain.py CORPUS LANG

Each core has a process that runs both stages and writes its parts. Prints the words a second once running.
"""

import gc
import multiprocessing
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from morphray.models import store
from morphray.pipeline import corpus
from morphray.pipeline.job.isolation import ONE_HEAP
from morphray.pipeline.job.work import Analysing, Documents, Tagging
from morphray.pipeline.runtime.session import usable_cpus

OPTIONS = corpus.ReadOptions()


def load(lang: str) -> None:
    global analysing, tagging
    model = store.locate(lang)
    analysing, tagging = Analysing(model, lang), Tagging(model, lang, "parquet", has_gpu=False)
    gc.freeze()


def annotate(layout: corpus.Layout, folder: str, unit: corpus.Unit) -> tuple[float, int]:
    """When tagging began, as the job counts its start-up, and the number of words."""
    documents = Documents(corpus.parse(unit, layout, OPTIONS).documents, None)
    analysed = analysing(documents.texts, None)
    began = time.time()
    part = tagging(documents, analysed)
    Path(folder, unit.name).write_bytes(part.content)
    return began, part.statistics.words


if __name__ == "__main__":
    url, lang = sys.argv[1:]
    os.environ.update(ONE_HEAP)
    sources = corpus.discover([url], OPTIONS).sources
    tasks = corpus.Plan().extended(sources, OPTIONS).tasks
    units = (unit for task in tasks for unit in corpus.read_units(task, OPTIONS, frozenset()))
    processes = multiprocessing.get_context("spawn").Pool(usable_cpus(), load, [lang])
    with tempfile.TemporaryDirectory() as folder, processes:
        work = partial(annotate, corpus.infer_layout(sources, OPTIONS), folder)
        starts, words = zip(*processes.imap_unordered(work, units), strict=True)
        print(sum(words) / (time.time() - min(starts)))
