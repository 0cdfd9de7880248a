"""The job's stages, as a step of a user's own Ray Data pipeline."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import ray
import ray.data

from morphray.models import store
from morphray.models.base.arrays import bounds_of
from morphray.models.base.errors import MorphrayError
from morphray.models.config import Size
from morphray.pipeline.corpus.columns import free_name, plain
from morphray.pipeline.corpus.plan import MOST_UNITS, SMALLEST_UNIT
from morphray.pipeline.job.dataflow import map_stages, to_row
from morphray.pipeline.job.pools import ActorPoolSpec, ClusterCapacity, plan_pools
from morphray.pipeline.runtime.nodes import BroadcastModel
from morphray.pipeline.stages import AnalyseStage, ModelStage, SegmentStage, StageFactory, WorkUnit


def annotate(
    dataset: ray.data.Dataset,
    lang: str,
    *,
    model: str | os.PathLike[str] | None = None,
    size: Size = "small",
    encoder: str | os.PathLike[str] | None = None,
    text_column: str = "text",
    gpus: bool = False,
) -> ray.data.Dataset:
    """The dataset with a column `sentences`, which is null where the text is. Like any step, it is lazy.

    With `gpus`, the model runs on the cluster's GPUs, and may take all of them.
    """
    if not isinstance(dataset, ray.data.Dataset):
        raise MorphrayError(f"annotate takes a Ray Dataset, not {type(dataset).__name__}: see Annotator")
    if columns := dataset.columns(fetch_if_missing=False):
        _require(text_column, columns)
    folder = store.locate(lang, model, size, encoder)
    analysing: list[StageFactory] = [SegmentStage, AnalyseStage]
    tagging: list[StageFactory] = [partial(ModelStage, device="cuda" if gpus else "cpu", threads=1)]
    groups = [analysing, tagging] if gpus else [analysing + tagging]
    units = dataset.map_batches(
        partial(_to_units, text_column=text_column), batch_format="pyarrow", num_cpus=0
    )
    return map_stages(
        units, BroadcastModel(folder, store.fingerprint(folder)), _pools(gpus), groups, _to_block
    )


def _pools(gpus: bool) -> list[ActorPoolSpec]:
    """They grow with the load and reserve no CPUs: the user's other steps would wait for those for ever."""
    found = ClusterCapacity.of(ray.cluster_resources())
    if gpus and not found.gpus:
        raise MorphrayError("the cluster has no GPU: leave out gpus=True")
    least, most = ClusterCapacity(1, found.gpus), ClusterCapacity(max(found.cpus, 1), found.gpus)
    pools = plan_pools(least, most, "gpu" if gpus else "cpu", MOST_UNITS, is_elastic=True)
    return [replace(pool, cpus=0) for pool in pools]


def _to_units(block: pa.Table, text_column: str) -> Iterator[pa.Table]:
    """Cut a block, which may be of any size."""
    _require(text_column, block.column_names)
    column = block[text_column]
    if plain(column.type) not in (pa.string(), pa.null()):
        raise MorphrayError(f"the column {text_column!r} holds {column.type}, not strings")
    sizes = bounds_of(np.asarray(pc.binary_length(column.cast(pa.large_string())).fill_null(0)) + 1)
    cuts = np.flatnonzero(np.diff(sizes[:-1] // SMALLEST_UNIT, prepend=-1))
    for start, stop in pairwise([*cuts, len(block)]):
        rows = block.take(np.arange(start, stop))  # a pickled slice would carry its whole block along
        yield to_row(WorkUnit(rows, text_column=text_column))


def _to_block(unit: WorkUnit) -> pa.Table:
    documents, found = unit.documents, unit.sentences
    is_null = documents[unit.text_column].cast(pa.string()).combine_chunks().is_null()
    name = free_name("sentences", documents.column_names)
    documents = documents.rename_columns([name if n == "sentences" else n for n in documents.column_names])
    return documents.append_column(
        "sentences", pa.ListArray.from_arrays(found.offsets, found.values, mask=is_null)
    )


def _require(text_column: str, columns: list[str]) -> None:
    if text_column not in columns:
        raise MorphrayError(
            f"there is no column {text_column!r}: give text_column one of {', '.join(columns)}"
        )
