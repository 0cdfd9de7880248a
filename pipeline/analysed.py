"""What travels from the CPU pool to the model pool: documents that are segmented and analysed."""

from dataclasses import dataclass, fields
from typing import Self

import pyarrow as pa

from morphray.models.data.batch import Batch
from morphray.pipeline.segments import Segments


@dataclass(frozen=True)
class Analysed:
    segments: Segments
    batch: Batch
    """The same words as `segments`."""

    def to_arrow(self) -> pa.RecordBatch:
        """One row, in which each array is a list: Ray may split or merge blocks, but never a row."""
        arrays = {field.name: getattr(self.segments, field.name) for field in fields(Segments)}
        arrays |= {"types": self.batch.forms, "analyses": self.batch.analyses, "word_types": self.batch.words}
        return pa.record_batch(
            {name: pa.ListArray.from_arrays([0, len(values)], values) for name, values in arrays.items()}
        )

    @classmethod
    def from_arrow(cls, row: pa.RecordBatch | pa.Table) -> Self:
        def array(name: str) -> pa.Array:
            values = row[name][0].values
            return values.to_numpy() if pa.types.is_integer(values.type) else values

        segments = Segments(*(array(field.name) for field in fields(Segments)))
        return cls(
            segments, Batch(array("types"), array("analyses"), array("word_types"), segments.sentence_bounds)
        )
