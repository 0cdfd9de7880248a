"""The three steps that Ray runs. Between them a unit is one row, which Ray can neither split nor merge."""

import pickle
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import pyarrow as pa
import ray

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.corpus import Layout, ReadOptions, SourceUnavailableError, parse, read_units
from morphray.pipeline.corpus.rejects import BadDocumentError
from morphray.pipeline.job.isolation import CallFailedError, Isolated
from morphray.pipeline.job.manifest import MANIFEST, Recipe
from morphray.pipeline.job.output import Output
from morphray.pipeline.job.quarantine import without_culprits
from morphray.pipeline.job.shipping import ShippedModel
from morphray.pipeline.job.statistics import Receipt, Statistics, timed
from morphray.pipeline.job.storage import Outage
from morphray.pipeline.job.work import Analysed, Analysing, Documents, Part, Tagging


@dataclass(frozen=True)
class Context:
    """What every actor is told."""

    output: str
    recipe: Recipe
    layout: Layout
    model: ShippedModel
    slowness: int = 1
    """Of the model. It stretches the time limit."""


def to_row(*values: object) -> pa.Table:
    return pa.table({"values": pa.array([pickle.dumps(values, protocol=5)], pa.large_binary())})


def from_row(row: pa.Table) -> Any:
    return pickle.loads(row["values"][0].as_buffer())


def time_limit(n_bytes: int, slowness: int = 1) -> float:
    """Seconds after which work on this much text counts as hung: some fifty times what it needs."""
    return 60 + n_bytes * slowness / 5_000


def read(row: pa.Table, options: ReadOptions) -> Iterator[pa.Table]:
    """Cut a task's files into units. After an outage, go on with the first unit that is still to come."""
    task, finished = from_row(row)
    outage, clock = Outage(), time.process_time()
    while True:
        try:
            for unit in read_units(task, options, frozenset(finished)):
                yield to_row(unit, {"read": time.process_time() - clock})
                finished.add(unit.name)
                outage, clock = Outage(), time.process_time()
            return
        except SourceUnavailableError as error:
            outage.sit_out(error)


class Analyse:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._analysing = Isolated(partial(Analysing, context.model.unpack(), context.recipe.lang))

    def __call__(self, row: pa.Table) -> pa.Table:
        unit, seconds = from_row(row)
        with timed(seconds, "read"):
            parsed = parse(unit, self._context.layout, self._context.recipe.read)
        texts = Documents(parsed.documents, parsed.tokens).texts
        try:
            analysed = self._analysing(texts, parsed.tokens, seconds=time_limit(texts.nbytes))
        except CallFailedError:
            analysed = None  # the next step looks for the cause
        statistics = Statistics(units=1, input_bytes=unit.size, cpu_seconds=seconds)
        return to_row(unit.name, parsed, analysed, statistics)


class TagAndPublish:
    def __init__(self, context: Context) -> None:
        recipe = context.recipe
        has_gpu = bool(ray.get_gpu_ids())
        self._tagging = Isolated(
            partial(Tagging, context.model.unpack(), recipe.lang, recipe.output_format, has_gpu)
        )
        self._output = Output(context.output, recipe.output_format)
        self._slowness, self._shares_output = context.slowness, False

    def __call__(self, row: pa.Table) -> pa.Table:
        self._check_output()
        name, parsed, analysed, statistics = from_row(row)
        documents = Documents(parsed.documents, parsed.tokens)
        self._tagging.wait_until_ready()
        began = time.time()
        part, culprits = self._make_part(documents, analysed)
        rejects = parsed.rejects + [
            BadDocumentError(error.reason, error.detail).at(
                parsed.files[i], parsed.positions[i], documents.texts[i].as_py().encode()
            )
            for i, error in culprits.items()
        ]
        files = (file for i, file in enumerate(parsed.files) if i not in culprits)
        statistics += part.statistics + Statistics(rejected=Counter(reject.reason for reject in rejects))
        receipt = Receipt(
            unit=name, files=[(file, len(list(rows))) for file, rows in groupby(files)], statistics=statistics
        )
        self._output.publish(part.content, rejects, receipt)
        return to_row(statistics, time.time() - began)

    def _make_part(
        self, documents: Documents, analysed: Analysed | None
    ) -> tuple[Part, dict[int, CallFailedError]]:
        if analysed is not None:
            with suppress(CallFailedError):
                return self._process(documents, analysed), {}
        harmless = Documents(pa.table({"text": ["One plain sentence, for 1 test."]}), None)
        return without_culprits(
            lambda rows: self._process(documents.take(rows)),
            len(documents.table),
            check_health=lambda: self._process(harmless),
        )

    def _process(self, documents: Documents, analysed: Analysed | None = None) -> Part:
        return self._tagging(documents, analysed, seconds=time_limit(documents.texts.nbytes, self._slowness))

    def _check_output(self) -> None:
        """Each actor looks for itself, since nodes may join at any time."""
        folder = self._output.folder
        self._shares_output = self._shares_output or not folder.is_local or MANIFEST in folder.names()
        if not self._shares_output:
            raise MorphrayError(
                f"the node {ray.util.get_node_ip_address()} does not share {folder.url}: "
                "write to S3, or to a folder that every node mounts at the same path"
            )
