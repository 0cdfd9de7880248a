"""What the two pools' child processes do with a unit's documents."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from morphray.pipeline import stages
from morphray.pipeline.job import parts
from morphray.pipeline.job.config import PartFormat
from morphray.pipeline.job.statistics import Statistics, timed


class Documents(NamedTuple):
    table: pa.Table
    tokens: pa.ListArray | None

    @property
    def texts(self) -> pa.Array:
        return self.table["text"].combine_chunks()

    def take(self, rows: list[int]) -> "Documents":
        indices = pa.array(rows, pa.int64())
        return Documents(self.table.take(indices), None if self.tokens is None else self.tokens.take(indices))


class Analysed(NamedTuple):
    batch: pa.RecordBatch
    statistics: Statistics


class Part(NamedTuple):
    content: bytes
    statistics: Statistics


class Analysing:
    def __init__(self, model: Path, lang: str) -> None:
        self._analyse = stages.Analyse(model)
        self._lang = lang

    def __call__(self, texts: pa.Array, tokens: pa.ListArray | None) -> Analysed:
        seconds: dict[str, float] = {}
        with timed(seconds, "analyse"):
            batch = self._analyse(texts, tokens)
            foreign = stages.count_foreign(batch, self._lang)
        return Analysed(batch, Statistics(foreign_documents=foreign, cpu_seconds=seconds))


class Tagging:
    """Tags documents and encodes them as a part. It analyses them too where the other pool could not."""

    def __init__(self, model: Path, lang: str, part_format: PartFormat, has_gpu: bool) -> None:
        import torch  # only the model pool's children pay for this

        torch.set_num_threads(1)
        device = "cuda" if has_gpu and torch.cuda.is_available() else "cpu"
        self._device = "unusable-gpu" if has_gpu and device == "cpu" else device
        self._tag = stages.Tag(model, device)
        self._model, self._lang, self._format = model, lang, part_format

    @cached_property
    def _analysing(self) -> Analysing:
        return Analysing(self._model, self._lang)

    def __call__(self, documents: Documents, analysed: Analysed | None) -> Part:
        analysed = analysed or self._analysing(documents.texts, documents.tokens)
        seconds: dict[str, float] = {}
        with timed(seconds, "tag"):
            sentences = self._tag(analysed.batch)
        with timed(seconds, "write"):
            content = parts.encode(documents.table.append_column("sentences", sentences), self._format)
        statistics = Statistics(
            documents=len(sentences),
            words=pc.sum(sentences.flatten().field("words").value_lengths()).as_py() or 0,
            output_bytes=len(content),
            cpu_seconds=seconds,
            devices={self._device: 1},
        )
        return Part(content, analysed.statistics + statistics)
