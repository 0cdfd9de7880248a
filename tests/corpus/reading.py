"""The whole way from inputs to documents, as the job goes it."""

import json
import pickle
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from morphray.pipeline.corpus import (
    BadFileError,
    ColumnLayout,
    ReadOptions,
    ReadPlan,
    discover,
    infer_layout,
    parse,
    read_units,
)


class Result(NamedTuple):
    table: pa.Table
    tokens: list
    positions: list
    rejects: list
    units: list
    skipped: list

    @property
    def rows(self):
        return self.table.to_pylist()

    @property
    def texts(self):
        return self.table["text"].to_pylist()

    @property
    def faults(self):
        return [(reject.position, reject.reason) for reject in self.rejects]


def read(*inputs, **settings):
    options = ReadOptions(**settings)
    sources = discover([str(given) for given in inputs], options).sources
    layout = ColumnLayout.model_validate_json(infer_layout(sources, options).model_dump_json())
    plan = ReadPlan.model_validate_json(ReadPlan().extended(sources, options).model_dump_json())
    units = [unit for task in plan.tasks for unit in read_units(task, options)]
    parsed = [parse(unit, layout, options) for unit in units]
    table = pa.concat_tables(part.documents for part in parsed)

    assert table.schema == layout.arrow_schema
    assert [unit.name for unit in units] == sorted({unit.name for unit in units})
    assert sum(unit.size for unit in units) == sum(source.size for source in sources)
    table.validate(full=True)
    pq.write_table(table, pa.BufferOutputStream())
    return Result(
        table,
        [
            t
            for p in parsed
            for t in ([None] * len(p.documents) if p.tokens is None else p.tokens.to_pylist())
        ],
        [position for part in parsed for position in part.positions],
        [reject for part in parsed for reject in part.rejects],
        units,
        [bad.error.as_skipped() for unit in units for bad in unit.provenance.bad_files.values()],
    )


def fault(*inputs, **settings):
    """The name of the file that reading fails on, and its kind of fault."""
    with pytest.raises(BadFileError) as raised:
        read(*inputs, **settings)
    error = pickle.loads(pickle.dumps(raised.value))
    assert str(error).startswith(error.url)
    return error.url.rpartition("/")[2], error.fault


def wet(texts):
    def record(kind, text, more=""):
        headers = f"WARC/1.0\r\nWARC-Type: {kind}\r\n{more}Content-Length: {len(text.encode())}"
        return f"{headers}\r\n\r\n{text}\r\n\r\n"

    page = "WARC-Target-URI: http://a.ee/{0}\r\nWARC-Date: 2024-01-02\r\nWARC-Record-ID: <urn:{0}>\r\n"
    pages = (record("conversion", text, page.format(n)) for n, text in enumerate(texts))
    return "".join([record("warcinfo", "isPartOf: test"), *pages]).encode()


def jsonl(objects):
    return "".join(json.dumps(fields, ensure_ascii=False) + "\n" for fields in objects).encode()


def parquet(table, **settings):
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, **settings)
    return sink.getvalue().to_pybytes()
