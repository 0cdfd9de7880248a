"""The job."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import ray
import ray.data
from ray.data.exceptions import ExecutionTimeoutError
from ray.exceptions import RayError, RayTaskError

from morphray.models import store
from morphray.models.errors import MorphrayError
from morphray.pipeline.corpus import Task, discover
from morphray.pipeline.job import actors, resuming
from morphray.pipeline.job.config import AnnotateJob
from morphray.pipeline.job.output import Output
from morphray.pipeline.job.pools import Pools
from morphray.pipeline.job.progress import Progress, report_skipped
from morphray.pipeline.job.shipping import ShippedModel
from morphray.pipeline.job.statistics import Summary
from morphray.pipeline.runtime import ray_session

_EARLY_VERDICT = 10_000
"""With this many rejects, and hardly anything else, the job stops without reading the rest."""
_BUFFERED_UNITS = 12
"""For each actor, in units of text. An analysed unit takes about five."""


def annotate_corpus(job: AnnotateJob, started: float) -> Summary:
    """Annotate every unit of the input that the output does not hold yet. Times count from `started`."""
    model = store.locate(job.lang, job.model)
    output = Output(job.output, job.output_format)
    listing = discover(job.inputs, job.read, exclude=[job.output])
    report_skipped(listing.skipped)
    state = resuming.begin(job, output, listing.sources, store.fingerprint(model))
    manifest = state.manifest
    progress = Progress(sum(task.size for task in manifest.plan.tasks), output.total(state.finished), started)

    if state.pending:
        with progress, ray_session(), _plain_errors():
            pools = Pools.for_cluster(job.device, sum(map(_estimate_units, state.pending)))
            _configure(pools, max(task.unit_bytes for task in state.pending))
            shipped = ShippedModel(model, manifest.recipe.model)
            context = actors.Context(output.folder.url, manifest.recipe, manifest.layout, shipped)
            each = {"batch_size": 1, "batch_format": "pyarrow", "fn_constructor_args": [context]}
            receipts = (
                _tasks(state)
                .map_batches(
                    actors.read, fn_args=[job.read], batch_format="pyarrow", batch_size=1, **pools.readers
                )
                .map_batches(actors.Analyse, **each, **pools.cpu)
                .map_batches(actors.TagAndPublish, **each, **pools.model)
            )
            for row in receipts.iter_batches(batch_size=1, batch_format="pyarrow", prefetch_batches=0):
                progress.advance(*actors.from_row(row))
                if progress.total.n_rejected >= _EARLY_VERDICT:
                    output.refuse_junk(progress.total, share=0.95)

    total = output.total(resuming.finished_units(output, manifest))
    summary = Summary(
        total=total, run=progress.run, seconds=time.time() - started, startup_seconds=progress.startup_seconds
    )
    resuming.finish(output, manifest, summary)
    return summary


def _tasks(state: resuming.State) -> ray.data.Dataset:
    """A block for each task, with the names of its finished units."""
    finished: defaultdict[str, set[str]] = defaultdict(set)
    for unit in state.finished:
        finished[unit[: unit.index("-") + 1]].add(unit)
    rows = [actors.to_row(task, finished[task.prefix]).to_pylist()[0] for task in state.pending]
    return ray.data.from_items(rows, override_num_blocks=len(rows))


def _estimate_units(task: Task) -> int:
    """Rather too many: it only keeps a small input from starting a large pool."""
    is_packed = any(source.compression or source.is_table for source in task.sources)
    return max(1, math.ceil(task.size * (5 if is_packed else 1) / task.unit_bytes))


def _configure(pools: Pools, unit_bytes: int) -> None:
    context = ray.data.DataContext.get_current()
    context.target_max_block_size = 1  # pass each unit on as soon as it is made
    context.execution_options.resource_limits = ray.data.ExecutionResources.for_limits(
        object_store_memory=sum(pools.most) * _BUFFERED_UNITS * max(unit_bytes, 1 << 20)
    )
    # Long enough to wait for spot machines, and to find a document that hangs.
    context.execution_no_progress_timeout_s = 3600 + 4 * actors.time_limit(unit_bytes)
    context.max_consecutive_actor_init_deaths = 10 * sum(pools.most)  # a node may go while its actors start
    context.raise_original_map_exception = True
    context.enable_progress_bars = False
    context.issue_detectors_config.detectors = []
    for handler in logging.getLogger("ray.data").handlers:
        if handler.name == "console":
            handler.setLevel(logging.CRITICAL)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except RayTaskError as error:
        if isinstance(error.cause, MorphrayError):
            raise MorphrayError(str(error.cause)) from None
        raise
    except ExecutionTimeoutError:
        raise MorphrayError(
            "nothing has moved for over an hour: see whether `ray status` shows free CPUs, "
            "and GPUs unless --device is cpu; then run the same command to resume"
        ) from None
    except RayError as error:
        cause = str(error).partition("\n")[0]
        raise MorphrayError(f"Ray failed ({cause}): run the same command to resume") from None
