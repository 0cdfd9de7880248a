"""Analyses that were made ahead of time, so that no process spends its first minutes on common forms."""

from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from morphray.models.base.arrays import utf8
from morphray.models.base.errors import MorphrayError
from morphray.models.base.hashing import HashIndex
from morphray.models.base.interning import fingerprints
from morphray.models.base.strings import from_list
from morphray.models.config import ANALYSES_FILE

_SCHEMA = pa.schema({"form": pa.string(), "analyses": pa.string()})


class StoredAnalyses:
    """The packed analyses of some forms."""

    def __init__(self, table: pa.Table) -> None:
        self.forms, self._analyses = (column.combine_chunks() for column in table.columns)
        self._index = HashIndex.of(fingerprints(utf8(self.forms)))

    @classmethod
    def of(cls, forms: list[str], analyses: list[str]) -> Self:
        return cls(pa.table([forms, analyses], schema=_SCHEMA))

    def of_forms(self, forms: list[str]) -> dict[str, str]:
        """For those of the forms that it has."""
        places, found = self._index.join(fingerprints(from_list(forms)))
        analyses = self._analyses.take(found["row"]).to_pylist()
        return dict(zip(map(forms.__getitem__, places.tolist()), analyses, strict=True))

    def save(self, folder: Path) -> None:
        pq.write_table(
            pa.table([self.forms, self._analyses], schema=_SCHEMA),
            folder / ANALYSES_FILE,
            compression="zstd",
            compression_level=19,
            use_dictionary=False,
            column_encoding="DELTA_BYTE_ARRAY",
        )

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """None if the model has none."""
        if not (folder / ANALYSES_FILE).exists():
            return None
        try:
            return cls(pq.ParquetFile(folder / ANALYSES_FILE).read(use_threads=False))
        except (OSError, pa.ArrowInvalid) as error:
            raise MorphrayError(f"the model in {folder} is damaged: {error}") from None
