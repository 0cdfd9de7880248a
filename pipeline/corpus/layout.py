from collections.abc import Sequence

import pyarrow as pa

from morphray.models.settings import Settings
from morphray.pipeline.corpus.options import ReadOptions
from morphray.pipeline.corpus.sources import Source


class Layout(Settings):
    """The one schema of all documents, in a form that a manifest can hold."""

    @property
    def arrow_schema(self) -> pa.Schema:
        """`id`, `text`, the input's other columns and `extra`. No column is called `sentences`."""
        raise NotImplementedError


def infer_layout(sources: Sequence[Source], options: ReadOptions) -> Layout:
    """Read every footer and a sample of the other files, and refuse a wrong text or id column.

    For files that join a stored layout, call this as a check and keep the stored one.
    """
    raise NotImplementedError
