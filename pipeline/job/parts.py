"""A table of annotated documents as the bytes of a part file."""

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
        pq.write_table(table, sink, compression="zstd")
    return bytes(sink.getvalue())
