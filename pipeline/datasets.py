"""The job's two stages, as a step of a user's own Ray Data pipeline."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import ray
import ray.data

from morphray.models import store
from morphray.models.base.arrays import bounds_of
from morphray.models.base.errors import MorphrayError
from morphray.pipeline import stages
from morphray.pipeline.corpus.columns import free_name, plain
from morphray.pipeline.corpus.plan import MOST_UNITS, SMALLEST_UNIT
from morphray.pipeline.job.actors import from_row, to_row
from morphray.pipeline.job.dataflow import BY_ROW
from morphray.pipeline.job.pools import Capacity, Pools
from morphray.pipeline.job.shipping import ShippedModel


def annotate(
    dataset: ray.data.Dataset,
    lang: str,
    *,
    model: str | os.PathLike[str] | None = None,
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
    folder = store.locate(lang, None if model is None else os.fspath(model))
    shipped = ShippedModel(folder, store.fingerprint(folder))
    pools = _pools(gpus)
    return dataset.map_batches(
        Analyse, fn_constructor_args=[shipped, text_column], batch_format="pyarrow", **pools.cpu
    ).map_batches(Tag, fn_constructor_args=[shipped], **BY_ROW, **pools.model)


def _pools(gpus: bool) -> Pools:
    """They grow with the load and reserve no CPUs: the user's other steps would wait for those for ever."""
    found = Capacity.of(ray.cluster_resources())
    if gpus and not found.gpus:
        raise MorphrayError("the cluster has no GPU: leave out gpus=True")
    least, most = Capacity(1, found.gpus), Capacity(max(found.cpus, 1), found.gpus)
    pools = Pools.plan(least, most, "gpu" if gpus else "cpu", MOST_UNITS, elastic=True)
    return replace(pools, cpus_per_actor=0)


class Analyse:
    """Cuts a block, which may be of any size, into units."""

    def __init__(self, model: ShippedModel, text_column: str) -> None:
        self._analyse, self._text_column = stages.Analyse(model.unpack()), text_column

    def __call__(self, block: pa.Table) -> Iterator[pa.Table]:
        _require(self._text_column, block.column_names)
        column = block[self._text_column]
        if plain(column.type) not in (pa.string(), pa.null()):
            raise MorphrayError(f"the column {self._text_column!r} holds {column.type}, not strings")
        texts = column.cast(pa.large_string())
        sizes = bounds_of(np.asarray(pc.binary_length(texts).fill_null(0)) + 1)
        cuts = np.flatnonzero(np.diff(sizes[:-1] // SMALLEST_UNIT, prepend=-1))
        for start, stop in pairwise([*cuts, len(block)]):
            rows = np.arange(start, stop)  # a pickled slice would carry its whole block along
            unit = texts.take(rows).combine_chunks().cast(pa.string())
            yield to_row(block.take(rows), unit.is_null(), self._analyse(unit.fill_null("")))


class Tag:
    def __init__(self, model: ShippedModel) -> None:
        import torch  # the other pool does without

        torch.set_num_threads(1)
        self._tag = stages.Tag(model.unpack(), "cuda" if ray.get_gpu_ids() else "cpu")

    def __call__(self, row: pa.Table) -> pa.Table:
        documents, is_null, analysed = from_row(row)
        found = self._tag(analysed)
        name = free_name("sentences", documents.column_names)
        documents = documents.rename_columns(
            [name if n == "sentences" else n for n in documents.column_names]
        )
        sentences = pa.ListArray.from_arrays(found.offsets, found.values, mask=is_null)
        return documents.append_column("sentences", sentences)


def _require(text_column: str, columns: list[str]) -> None:
    if text_column not in columns:
        raise MorphrayError(
            f"there is no column {text_column!r}: give text_column one of {', '.join(columns)}"
        )
