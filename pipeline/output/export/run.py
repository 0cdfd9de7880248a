"""The export of an output folder."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

import pyarrow as pa

from morphray.pipeline.output.export.conllu import count_left_out, to_conllu
from morphray.pipeline.output.export.destination import write_beside, write_stdout
from morphray.pipeline.output.export.jsonl import to_jsonl
from morphray.pipeline.output.export.strings import to_bytes
from morphray.pipeline.output.export.vertical import Columns, to_vertical
from morphray.pipeline.output.reading import OutputReader

ExportFormat = Literal["conllu", "vertical", "jsonl"]


def export(reader: OutputReader, format_: ExportFormat, url: str | None, columns: Columns = "ud") -> int:
    """Write to `url`, or else to standard output. Returns how many documents the format had no place for."""
    writers: dict[ExportFormat, Callable[[pa.RecordBatch], Iterator[pa.LargeStringArray]]] = {
        "conllu": to_conllu,
        "vertical": partial(to_vertical, columns=columns),
        "jsonl": to_jsonl,
    }
    n_left_out = 0

    def chunks() -> Iterator[bytes]:
        nonlocal n_left_out
        for receipt in reader.receipts(progress=url is not None):
            for documents in reader.batches(receipt):
                n_left_out += count_left_out(documents) if format_ == "conllu" else 0
                yield from map(to_bytes, writers[format_](documents))

    if url is None:
        write_stdout(chunks())
    else:
        write_beside(chunks(), url, reader.folder.url)
    return n_left_out
