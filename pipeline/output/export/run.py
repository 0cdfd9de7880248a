"""The export of an output folder."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from morphray.pipeline.output.export.conllu import to_conllu
from morphray.pipeline.output.export.destination import refuse_inside, write_file, write_stdout
from morphray.pipeline.output.export.jsonl import to_jsonl
from morphray.pipeline.output.export.strings import to_bytes
from morphray.pipeline.output.export.vertical import Columns, to_vertical
from morphray.pipeline.output.reading import OutputReader

ExportFormat = Literal["conllu", "vertical", "jsonl"]


def export(reader: OutputReader, format_: ExportFormat, url: str | None, columns: Columns = "ud") -> int:
    """Write to `url`, or else to standard output. Returns how many documents the format had no place for."""
    writers: dict[ExportFormat, Callable[[pa.RecordBatch], pa.LargeStringArray]] = {
        "conllu": to_conllu,
        "vertical": partial(to_vertical, columns=columns),
        "jsonl": to_jsonl,
    }
    n_left_out = 0

    def chunks() -> Iterator[bytes]:
        nonlocal n_left_out
        for receipt in reader.receipts(progress=url is not None):
            for documents in map(writers[format_], reader.batches(receipt)):
                n_left_out += pc.equal(pc.binary_length(documents), 0).true_count
                yield to_bytes(documents)

    if url is None:
        write_stdout(chunks())
    else:
        refuse_inside(url, reader.folder.url)
        write_file(chunks(), url)
    return n_left_out
