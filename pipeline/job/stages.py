"""The stages that only the job has, and the groups in which its pools run all stages."""

import time
from collections import Counter
from functools import partial
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from socket import gethostname

import pyarrow as pa

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import OUTAGE_SECONDS
from morphray.pipeline.corpus import ColumnLayout, ReadOptions, parse
from morphray.pipeline.job.isolation import IsolatedStages
from morphray.pipeline.output.manifest import MANIFEST, PartFormat, record_arithmetic
from morphray.pipeline.output.parts import OutputFolder, encode_part
from morphray.pipeline.output.resuming import OutputState
from morphray.pipeline.output.statistics import JobStatistics, UnitReceipt
from morphray.pipeline.stages import (
    AnalyseStage,
    LanguageCheckStage,
    ModelStage,
    SegmentStage,
    StageFactory,
    WorkUnit,
)


def stage_groups(
    url: str, state: OutputState, on_gpus: bool, relative_cost: int = 1, mix_arithmetic: bool = False
) -> list[list[StageFactory]]:
    """The stages of each pool, in order: one pool for all, or one before the GPUs and one on them."""
    settings, arithmetic = state.manifest.settings, state.manifest.arithmetic
    versions = {"morphray": version("morphray")} | ({"estnltk": settings.estnltk} if settings.estnltk else {})
    first = partial(ParseStage, layout=state.manifest.layout, options=settings.read, versions=versions)
    analysing: list[StageFactory] = [SegmentStage, AnalyseStage, LanguageCheckStage]
    tagging: list[StageFactory] = [
        partial(node_model_stage, has_gpu=on_gpus),
        partial(EncodeStage, part_format=settings.output_format),
    ]
    last = partial(
        PublishStage,
        url=url,
        part_format=settings.output_format,
        retried=state.retried,
        arithmetic=arithmetic,
        mix_arithmetic=mix_arithmetic,
    )
    isolated = partial(IsolatedStages, relative_cost=relative_cost)
    if not on_gpus:
        return [[first, partial(isolated, stages=analysing + tagging), last]]
    return [
        [first, partial(IsolatedStages, stages=analysing)],
        [partial(isolated, stages=tagging, earlier=analysing), last],
    ]


def node_model_stage(folder: Path, has_gpu: bool) -> ModelStage:
    """The model on one core, or on the GPU that Ray has given the actor if torch can use it."""
    stage = ModelStage(folder, "auto" if has_gpu else "cpu", threads=1)
    if has_gpu and stage.device == "cpu":
        stage.device = "unusable-gpu"
    return stage


class ParseStage:
    """Turns the bytes that a reader has cut into documents and rejects."""

    def __init__(
        self, folder: Path, layout: ColumnLayout, options: ReadOptions, versions: dict[str, str]
    ) -> None:
        self._layout, self._options = layout, options
        self._mismatched = {name: wanted for name, wanted in versions.items() if version(name) != wanted}

    def __call__(self, unit: WorkUnit) -> WorkUnit:
        for name, wanted in self._mismatched.items():
            raise MorphrayError(
                f"the node {gethostname()} has {name} {version(name)}: install {wanted}, as the driver has"
            )
        with unit.timed("read"):
            parsed = parse(unit.raw, self._layout, self._options)
        unit.name, unit.input_bytes, unit.provenance = unit.raw.name, unit.raw.size, unit.raw.provenance
        unit.document_bytes, unit.rejected_bytes = parsed.n_bytes, parsed.n_rejected_bytes
        unit.paragraphed_texts, unit.labels = parsed.paragraphed_texts, parsed.labels
        unit.documents, unit.tokens, unit.rejects = parsed.documents, parsed.tokens, parsed.rejects
        unit.origins = list(zip(parsed.files, parsed.positions, strict=True))
        del unit.raw
        return unit


class EncodeStage:
    """Turns the annotated documents into the bytes of a part."""

    def __init__(self, folder: Path, part_format: PartFormat) -> None:
        self._format = part_format

    def __call__(self, unit: WorkUnit) -> WorkUnit:
        with unit.timed("write"):
            unit.part = encode_part(unit.documents.append_column("sentences", unit.sentences), self._format)
        unit.documents, unit.tokens, unit.paragraphed_texts = pa.table({}), None, None
        del unit.sentences
        return unit


class PublishStage:
    """Writes the part, and leaves of the unit only what the driver wants to know."""

    def __init__(
        self,
        folder: Path,
        url: str,
        part_format: PartFormat,
        retried: frozenset[str],
        arithmetic: tuple[str, ...],
        mix_arithmetic: bool,
    ) -> None:
        self._output = OutputFolder(url, part_format, first_wait=OUTAGE_SECONDS)
        self._retried, self._arithmetic, self._may_mix = retried, arithmetic, mix_arithmetic
        self._is_shared = not self._output.folder.is_local

    def __call__(self, unit: WorkUnit) -> WorkUnit:
        folder = self._output.folder
        self._is_shared = self._is_shared or MANIFEST in folder.names()  # nodes may join at any time
        if not self._is_shared:
            raise MorphrayError(
                f"the node {gethostname()} does not share {folder.url}: "
                "write to S3, or to a folder that every node mounts at the same path"
            )
        if unit.arithmetic not in self._arithmetic:
            self._arithmetic = record_arithmetic(folder, unit.arithmetic, self._may_mix).arithmetic
        statistics = JobStatistics(
            units=1,
            documents=len(unit.origins),
            words=unit.n_words,
            foreign_documents=unit.n_foreign,
            rejected=Counter(reject.reason for reject in unit.rejects),
            input_bytes=unit.input_bytes,
            document_bytes=unit.document_bytes,
            rejected_bytes=unit.rejected_bytes,
            output_bytes=len(unit.part),
            cpu_seconds=unit.cpu_seconds,
            devices={unit.device: 1},
        )
        files = [(file, len(list(rows))) for file, rows in groupby(file for file, _ in unit.origins)]
        assert unit.provenance is not None
        labels = tuple(unit.labels[file] for file, _ in files)
        receipt = UnitReceipt(
            unit=unit.name, files=files, statistics=statistics, labels=labels, provenance=unit.provenance
        )
        self._output.publish(unit.part, unit.rejects, receipt, replace=unit.name in self._retried)
        published = WorkUnit(name=unit.name)
        published.statistics, published.seconds = statistics, time.time() - unit.began
        return published
