"""How stages run on Ray Data. Between its steps a unit is one row, which Ray can neither split nor merge."""

import logging
import math
import pickle
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import ray.data
from ray.data.exceptions import ExecutionTimeoutError
from ray.exceptions import OutOfMemoryError, RayError, RayTaskError

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import wait_out_outage
from morphray.pipeline.corpus import RawUnit, ReadOptions, ReadTask, read_units
from morphray.pipeline.corpus.formats import TABLE_FORMATS
from morphray.pipeline.corpus.rejects import BadFileError, BugError
from morphray.pipeline.job.isolation import time_limit
from morphray.pipeline.job.pools import ActorPoolSpec, reader_options
from morphray.pipeline.output.resuming import OutputState
from morphray.pipeline.runtime.nodes import BroadcastModel, forward_warnings, warnings_from_nodes
from morphray.pipeline.stages import StageFactory, WorkUnit

_BY_ROW: dict[str, Any] = {"batch_size": 1, "batch_format": "pyarrow"}
_BUFFERED_UNITS = 36
"""For each actor, in units of text. An analysed unit takes eight; with less room, cores wait for work."""
_log = logging.getLogger(__name__)


def to_row(value: object) -> pa.Table:
    return pa.table({"value": pa.array([pickle.dumps(value, protocol=5)], pa.large_binary())})


def from_row(row: pa.Table) -> Any:
    return pickle.loads(row["value"][0].as_buffer())


class StageActor:
    """Runs a group of stages on each unit that it is given."""

    def __init__(
        self, model: BroadcastModel, stages: Sequence[StageFactory], emit: Callable[[WorkUnit], pa.Table]
    ) -> None:
        forward_warnings()
        folder = model.local_folder()
        self._stages, self._emit = [factory(folder) for factory in stages], emit

    def __call__(self, row: pa.Table) -> pa.Table:
        unit: WorkUnit = from_row(row)
        for stage in self._stages:
            unit = stage(unit)
        return self._emit(unit)


def map_stages(
    units: ray.data.Dataset,
    model: BroadcastModel,
    pools: Sequence[ActorPoolSpec],
    groups: Sequence[Sequence[StageFactory]],
    emit: Callable[[WorkUnit], pa.Table] = to_row,
) -> ray.data.Dataset:
    """Give each pool its group of stages. `emit` makes the rows that leave the last pool."""
    for number, (pool, stages) in enumerate(zip(pools, groups, strict=True), 1):
        arguments = [model, stages, emit if number == len(pools) else to_row]
        units = units.map_batches(StageActor, fn_constructor_args=arguments, **_BY_ROW, **pool.options)
    return units


def pending_units(state: OutputState, pools: Sequence[ActorPoolSpec], relative_cost: int) -> ray.data.Dataset:
    """The units that are not finished, from a reader for each task."""
    _configure(sum(pool.most for pool in pools), max(t.unit_bytes for t in state.pending), relative_cost)
    finished: defaultdict[str, set[str]] = defaultdict(set)
    for unit in state.receipts:
        finished[unit[: unit.index("-") + 1]].add(unit)
    rows = [to_row((task, finished[task.prefix])).to_pylist()[0] for task in state.pending]
    return ray.data.from_items(rows, override_num_blocks=len(rows)).map_batches(
        partial(_read_rows, options=state.manifest.settings.read), **_BY_ROW, **reader_options(pools)
    )


def read_task(task: ReadTask, finished: set[str], options: ReadOptions) -> Iterator[WorkUnit]:
    """Cut a task's files into units. After an outage, go on with the first unit that is still to come.

    A bad file is set aside, and one that changes may leave the task unfinished. Neither stops the job.
    """
    stream: Iterator[RawUnit] | None = None

    def advance() -> RawUnit | None:
        nonlocal stream
        current, stream = stream or read_units(task, options, frozenset(finished), set_aside=True), None
        raw = next(current, None)
        stream = current  # only now, as a generator that has failed cannot go on
        return raw

    while True:
        clock = time.process_time()
        try:
            raw = wait_out_outage(advance)
        except BadFileError as error:
            _log.warning("Going on with the other files: %s", error)
            return
        if raw is None:
            return
        for bad in raw.provenance.bad_files.values():
            _log.warning("Going on with the other files: %s", bad.error)
        unit = WorkUnit(cpu_seconds={"read": time.process_time() - clock})
        unit.raw = raw
        finished.add(raw.name)
        yield unit


def estimate_units(tasks: Sequence[ReadTask]) -> int:
    """Rather too many: it only keeps a small input from starting a large pool."""

    def estimate(task: ReadTask) -> int:
        is_packed = any(file.source.compression or file.source.format in TABLE_FORMATS for file in task.files)
        return max(1, math.ceil(task.size * (5 if is_packed else 1) / task.unit_bytes))

    return sum(map(estimate, tasks))


def execute(units: ray.data.Dataset, on_finished: Callable[[WorkUnit], None]) -> None:
    """Run the dataflow to its end, and report Ray's failures in plain words."""
    try:
        with warnings_from_nodes():
            for row in units.iter_batches(prefetch_batches=0, **_BY_ROW):
                on_finished(from_row(row))
    except RayTaskError as error:
        if isinstance(error.cause, MorphrayError):
            raise error.cause from None
        raise BugError("reading or writing failed", error.traceback_str) from None
    except ExecutionTimeoutError:
        raise MorphrayError(
            "nothing has moved for over an hour: see whether `ray status` shows free CPUs and memory, "
            "and GPUs unless --device is cpu; then run the same command to resume"
        ) from None
    except OutOfMemoryError:
        raise MorphrayError(
            "Ray killed a worker because its node ran out of memory: free some, "
            "and run the same command to resume"
        ) from None
    except RayError as error:
        cause = str(error).partition("\n")[0]
        raise MorphrayError(
            f"Ray failed ({cause}): run the same command to resume; --verbose shows Ray's logs"
        ) from None


def _read_rows(row: pa.Table, options: ReadOptions) -> Iterator[pa.Table]:
    forward_warnings()
    task, finished = from_row(row)
    yield from map(to_row, read_task(task, finished, options))


def _configure(n_actors: int, unit_bytes: int, relative_cost: int) -> None:
    context = ray.data.DataContext.get_current()
    context.target_max_block_size = 1  # pass each unit on as soon as it is made
    context.execution_options.resource_limits = ray.data.ExecutionResources.for_limits(
        object_store_memory=n_actors * _BUFFERED_UNITS * max(unit_bytes, 1 << 20)
    )
    # Long enough to wait for spot machines, and to find a document that hangs.
    context.execution_no_progress_timeout_s = 3600 + 4 * time_limit(unit_bytes, relative_cost)
    context.max_consecutive_actor_init_deaths = 10 * n_actors  # a node may go while its actors start
    context.raise_original_map_exception = True
    context.enable_progress_bars = False
    context.issue_detectors_config.detectors = []
    warnings.filterwarnings("ignore", "The minimum number of concurrent actors")  # see estimate_units
    if not _log.isEnabledFor(logging.INFO):
        for handler in logging.getLogger("ray.data").handlers:
            if handler.name == "console":
                handler.setLevel(logging.CRITICAL)
