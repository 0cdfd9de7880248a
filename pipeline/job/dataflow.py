"""How the job uses Ray Data: what goes in, how much may be under way, and what its failures mean."""

import logging
import math
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ray.data
from ray.data.exceptions import ExecutionTimeoutError
from ray.exceptions import RayError, RayTaskError

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.corpus import Task
from morphray.pipeline.job import actors
from morphray.pipeline.job.pools import Pools
from morphray.pipeline.job.resuming import State

BY_ROW: dict[str, Any] = {"batch_size": 1, "batch_format": "pyarrow"}
_BUFFERED_UNITS = 36
"""For each actor, in units of text. An analysed unit takes eight; with less room, cores wait for work."""


def tasks(state: State) -> ray.data.Dataset:
    """A block for each task, with the names of its finished units."""
    finished: defaultdict[str, set[str]] = defaultdict(set)
    for unit in state.finished:
        finished[unit[: unit.index("-") + 1]].add(unit)
    rows = [actors.to_row(task, finished[task.prefix]).to_pylist()[0] for task in state.pending]
    return ray.data.from_items(rows, override_num_blocks=len(rows))


def estimate_units(task: Task) -> int:
    """Rather too many: it only keeps a small input from starting a large pool."""
    is_packed = any(source.compression or source.is_table for source in task.sources)
    return max(1, math.ceil(task.size * (5 if is_packed else 1) / task.unit_bytes))


def configure(pools: Pools, unit_bytes: int, slowness: int) -> None:
    context = ray.data.DataContext.get_current()
    context.target_max_block_size = 1  # pass each unit on as soon as it is made
    context.execution_options.resource_limits = ray.data.ExecutionResources.for_limits(
        object_store_memory=sum(pools.most) * _BUFFERED_UNITS * max(unit_bytes, 1 << 20)
    )
    # Long enough to wait for spot machines, and to find a document that hangs.
    context.execution_no_progress_timeout_s = 3600 + 4 * actors.time_limit(unit_bytes, slowness)
    context.max_consecutive_actor_init_deaths = 10 * sum(pools.most)  # a node may go while its actors start
    context.raise_original_map_exception = True
    context.enable_progress_bars = False
    context.issue_detectors_config.detectors = []
    warnings.filterwarnings("ignore", "The minimum number of concurrent actors")  # see estimate_units
    for handler in logging.getLogger("ray.data").handlers:
        if handler.name == "console":
            handler.setLevel(logging.CRITICAL)


@contextmanager
def plain_errors() -> Iterator[None]:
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
