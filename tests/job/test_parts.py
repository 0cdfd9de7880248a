import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from job.corpora import annotator, documents

from morphray.pipeline.output.parts import encode_part


@pytest.mark.parametrize("count", [0, 5])
def test_a_part_reads_back_unchanged(tiny_model, count):
    texts = pa.array([document["text"] for document in documents(count)], pa.string())
    meta = pa.array([{"start": "x", "tags": ["a"]}]).take(pa.array([0] * count, pa.int32()))
    table = pa.table(
        {
            "text": texts,
            "meta": meta,
            "sentences": annotator(tiny_model).table(texts.to_pylist())["sentences"],
        }
    )

    assert pq.read_table(pa.BufferReader(encode_part(table, "parquet"))).equals(table)
    assert pa.ipc.open_file(encode_part(table, "arrow")).read_all().equals(table)
