"""What the user asks of the job."""

from typing import Literal

from morphray.models.base.settings import Settings
from morphray.pipeline.corpus.options import ReadOptions

PartFormat = Literal["parquet", "arrow"]
Device = Literal["auto", "cpu", "gpu"]


class AnnotateJob(Settings):
    inputs: tuple[str, ...]
    output: str
    lang: str
    model: str | None = None
    read: ReadOptions
    output_format: PartFormat = "parquet"
    device: Device = "auto"
    redo_changed: bool = False
