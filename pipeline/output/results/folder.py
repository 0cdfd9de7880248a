"""An output folder, read in input order and a few documents at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import pyarrow as pa
import pyarrow.parquet as pq
import rich.progress
from rich.console import Console

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.job import manifest as manifests
from morphray.pipeline.job.output import SUCCESS, Output
from morphray.pipeline.job.statistics import Receipt, Summary
from morphray.pipeline.job.storage import Folder

BATCH_WORDS = 100_000


class Results:
    """Unless `partial`, a folder whose job has not finished is refused."""

    def __init__(self, url: str, *, partial: bool = False) -> None:
        self.folder = Folder(url)
        manifest = manifests.load(self.folder)
        if manifest is None:
            raise MorphrayError(
                f"{url} has no {manifests.MANIFEST}: give the folder that was annotate's --output"
            )
        self.recipe, self.layout = manifest.recipe, manifest.layout
        self._output = Output(url, self.recipe.output_format)

        tasks = {task.prefix for task in manifest.plan.tasks if task.sources}
        finished = {unit for unit in self._output.finished() if unit[: unit.find("-") + 1] in tasks}
        self.units = sorted(finished)
        success = self.folder.read(SUCCESS)
        self.is_finished = success is not None and not any(t.sources for t in manifest.plan.pending(finished))
        self.summary = Summary.model_validate_json(success) if success else None
        if not self.units or not (self.is_finished or partial):
            remedy = ", or ask for what is there with --partial (partial=True)" if self.units else ""
            raise MorphrayError(f"{url} is unfinished: run the same annotate command to resume{remedy}")

    @cached_property
    def schema(self) -> pa.Schema:
        with self._part(self.units[0]) as content:
            is_arrow = self.recipe.output_format == "arrow"
            return pa.ipc.open_file(content).schema if is_arrow else pq.read_schema(content)

    def receipts(self, *, progress: bool = False) -> Iterable[Receipt]:
        """One for each part. With `progress`, a terminal shows a bar."""
        receipts, console = self._output.receipts(self.units), Console(stderr=True)
        if progress and console.is_terminal:
            return rich.progress.track(receipts, "Reading", len(self.units), console=console, transient=True)
        return receipts

    def batches(self, receipt: Receipt, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        """A part's documents, with about BATCH_WORDS words to a batch."""
        counts = receipt.statistics
        n_rows = max(1, counts.documents * BATCH_WORDS // max(counts.words, BATCH_WORDS))
        with self._part(receipt.unit) as content:
            if self.recipe.output_format == "arrow":
                table = pa.ipc.open_file(content).read_all()
                yield from table.select(columns or table.column_names).to_batches(n_rows)
            else:
                yield from pq.ParquetFile(content).iter_batches(n_rows, columns=columns)

    @contextmanager
    def _part(self, unit: str) -> Iterator[pa.Buffer]:
        name = f"{unit}.{self.recipe.output_format}"
        try:
            yield pa.py_buffer(self.folder.read(name) or b"")
        except (pa.ArrowInvalid, OSError):
            raise MorphrayError(
                f"{self.folder.url}/{name} is damaged: delete it, and run the same annotate command again"
            ) from None
