"""The files of each unit in an output folder: its part, its rejects and its receipt."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.corpus import RejectedDocument
from morphray.pipeline.corpus.rejects import advice
from morphray.pipeline.output.manifest import MANIFEST, REVISIONS, PartFormat
from morphray.pipeline.output.statistics import BUG, FAILURES, JobStatistics, UnitReceipt
from morphray.pipeline.output.storage import DRAFTS, StorageFolder

SUCCESS = "_SUCCESS"
REJECTED = "_rejected"
RECEIPTS = "_units"
OWN_NAMES = (SUCCESS, REJECTED, RECEIPTS, MANIFEST, REVISIONS, DRAFTS)


class OutputFolder:
    def __init__(self, url: str, part_format: PartFormat, first_wait: float = 0) -> None:
        self.folder = StorageFolder(url, first_wait)
        self._suffix = f".{part_format}"

    def publish(
        self, part: bytes, rejects: Sequence[RejectedDocument], receipt: UnitReceipt, replace: bool = False
    ) -> None:
        """Safe to repeat, and to interrupt: the receipt goes last. `replace` is for a finished unit."""
        if replace:  # or a kill could leave the new part under the old receipt
            self.folder.remove(f"{RECEIPTS}/{receipt.unit}.json")
        if rejects:
            self.folder.write(f"{REJECTED}/{receipt.unit}.jsonl", b"".join(map(_line, rejects)))
        else:  # an earlier try may have had some
            self.folder.remove(f"{REJECTED}/{receipt.unit}.jsonl")
        self.folder.write(receipt.unit + self._suffix, part)
        self.folder.write(f"{RECEIPTS}/{receipt.unit}.json", json.dumps(receipt.model_dump()).encode())

    def withdraw(self, prefixes: tuple[str, ...]) -> None:
        """Remove all of the units whose names start so."""
        for subfolder in (f"{RECEIPTS}/", "", f"{REJECTED}/"):
            for name in self.folder.names(subfolder):
                if name.startswith(prefixes):
                    self.folder.remove(subfolder + name)

    def finished(self) -> set[str]:
        """The units with a receipt and a part: one whose part was deleted is done again."""
        parts = self.folder.names()
        units = (name.removesuffix(".json") for name in self.folder.names(RECEIPTS))
        return {unit for unit in units if unit + self._suffix in parts}

    def receipts(self, units: Iterable[str]) -> Iterator[UnitReceipt]:
        for content in self.folder.read_all([f"{RECEIPTS}/{unit}.json" for unit in sorted(units)]):
            yield UnitReceipt.model_validate(json.loads(content))

    def total(self, units: Iterable[str]) -> JobStatistics:
        return sum((receipt.statistics for receipt in self.receipts(units)), JobStatistics())

    def refuse_junk(self, total: JobStatistics, share: float) -> None:
        """Fail if more than this share of the documents was rejected. A bug is reported in its own way."""
        rejected = {reason: count for reason, count in total.rejected.items() if reason != BUG}
        n_rejected, n_seen = sum(rejected.values()), total.documents + total.n_rejected
        if n_rejected > share * n_seen:
            reason = max(rejected, key=rejected.__getitem__)
            remedy = f"{advice(reason)}, and choose a new output folder"
            raise MorphrayError(
                f"{n_rejected:,} of {n_seen:,} documents were rejected, most as {reason}: see "
                f"{self.folder.url}/{REJECTED}; {'add --retry-rejected' if reason in FAILURES else remedy}"
            )


def encode_part(table: pa.Table, part_format: PartFormat) -> bytes:
    sink = pa.BufferOutputStream()
    if part_format == "arrow":
        options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        with pa.ipc.new_file(sink, table.schema, options=options) as writer:
            writer.write_table(table)
    else:
        pq.write_table(table, sink, compression="zstd", write_page_checksum=True, **_encodings(table.schema))
    return bytes(sink.getvalue())


def _encodings(schema: pa.Schema) -> dict[str, Any]:
    """Deltas for offsets, dictionaries for what repeats, and statistics only where a filter can use them."""
    leaves = _leaves(schema)
    annotations = [leaf for leaf in leaves if leaf.startswith("sentences.")]
    offsets = [leaf for leaf in annotations if leaf.endswith((".start", ".end"))]
    distinct = ["text", *offsets, *(leaf for leaf in annotations if leaf.endswith(".confidence"))]
    return {
        "column_encoding": dict.fromkeys(offsets, "DELTA_BINARY_PACKED"),
        "use_dictionary": [leaf for leaf in leaves if leaf not in distinct],
        "write_statistics": [leaf for leaf in leaves if leaf not in ("text", *annotations)],
    }


def _leaves(schema: pa.Schema) -> list[str]:
    """Parquet's own paths for the columns, such as `sentences.list.element.start`."""
    footer = pa.BufferOutputStream()
    pq.write_metadata(schema, footer)
    return [column.path for column in pq.read_metadata(pa.BufferReader(footer.getvalue())).schema]


def _line(reject: RejectedDocument) -> bytes:
    raw = None if reject.raw is None else reject.raw.decode(errors="backslashreplace")
    line = json.dumps({**reject._asdict(), "raw": raw}, ensure_ascii=False)
    return line.encode(errors="replace") + b"\n"
