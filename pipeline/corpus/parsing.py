from dataclasses import dataclass

import pyarrow as pa

from morphray.pipeline.corpus.layout import Layout
from morphray.pipeline.corpus.options import ReadOptions
from morphray.pipeline.corpus.rejects import Reject
from morphray.pipeline.corpus.units import Unit


@dataclass(frozen=True)
class Parsed:
    documents: pa.Table  # [documents], in the layout's schema, each column one chunk
    tokens: pa.ListArray | None  # [documents], of type TOKENS, null where none are given; None if all are
    files: list[str]  # [documents]
    positions: list[int]  # [documents], as in a Reject
    rejects: list[Reject]


def parse(unit: Unit, layout: Layout, options: ReadOptions) -> Parsed:
    """A unit's documents in input order. No storage is touched, and no document makes this fail."""
    raise NotImplementedError
