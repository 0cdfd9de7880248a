"""A table of annotated documents as the bytes of a part file."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from morphray.pipeline.job.config import PartFormat


def encode(table: pa.Table, part_format: PartFormat) -> bytes:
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
