import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from job.corpora import documents, stages

from morphray.pipeline.job import parts


@pytest.mark.parametrize("count", [0, 5])
def test_a_part_reads_back_unchanged(tiny_model, count):
    analyse, tag = stages(tiny_model)
    texts = pa.array([document["text"] for document in documents(count)], pa.string())
    meta = pa.array([{"start": "x", "tags": ["a"]}]).take(pa.array([0] * count, pa.int32()))
    table = pa.table({"text": texts, "meta": meta, "sentences": tag(analyse(texts))})

    assert pq.read_table(pa.BufferReader(parts.encode(table, "parquet"))).equals(table)
    assert pa.ipc.open_file(parts.encode(table, "arrow")).read_all().equals(table)
