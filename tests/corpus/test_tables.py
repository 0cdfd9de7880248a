import gzip
import json
from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from corpus.reading import fault, parquet, read

from morphray.models.base.errors import MorphrayError


def feather(table):
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as file:
        file.write_table(table)
    return sink.getvalue().to_pybytes()


WRITERS = {"parquet": parquet, "arrow": feather, "parquet.gz": lambda table: gzip.compress(parquet(table))}


@pytest.mark.parametrize("extension", WRITERS)
def test_columns_pass_through(tmp_path, extension):
    columns = {
        "id": pa.array(["007", "8"], pa.string_view()),
        "text": pa.array(["Tere.", ""], pa.large_string()),
        "lang": pa.array(["et", None]).dictionary_encode(),
        "when": [datetime(2020, 1, 2), None],
        "price": [Decimal("1.50"), None],
        "big": pa.array([2**64 - 1, 0], pa.uint64()),
        "vector": pa.array([[1, 2], [3, 4]], pa.list_(pa.float32(), 2)),
        "tags": pa.array([[{"k": "a"}], None], pa.large_list(pa.struct([("k", pa.large_string())]))),
        "map": pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int8())),
        "nothing": [None, None],
    }
    (tmp_path / f"a.{extension}").write_bytes(WRITERS[extension](pa.table(columns)))
    assert read(tmp_path, unit_bytes=1).rows == [
        row | {"extra": None} for row in pa.table(columns).to_pylist()
    ]


def test_files_that_differ_share_a_schema(tmp_path):
    day = datetime(2020, 1, 2)
    first = {"text": ["a"], "n": [1], "v": [2], "meta": [{"day": day, "k": None}], "t": [day]}
    second = {
        "text": ["b"],
        "n": ["x"],
        "v": pa.array([3], pa.int8()),
        "meta": [{"new": 1, "k": 2, "day": day}],
    }
    second |= {"late": [True], "t": pa.array([1], pa.timestamp("ns", "UTC")), "empty": [{}]}
    (tmp_path / "a.parquet").write_bytes(parquet(pa.table(first)))
    (tmp_path / "b.arrow").write_bytes(feather(pa.table(second)))
    a, b = read(tmp_path).rows

    assert (a["meta"], a["late"], a["extra"]) == ({"day": day, "k": None, "new": None}, None, None)
    assert (b["meta"], b["late"], b["v"], b["n"]) == ({"day": day, "k": 2, "new": 1}, True, 3, None)
    assert json.loads(b["extra"]) == {"n": "x", "t": "1970-01-01 00:00:00.000000001Z", "empty": {}}


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (pa.array([0.5], pa.float32()), pa.array([0.1])),
        (pa.array([[1]], pa.list_(pa.int8())), pa.array([[2**40]])),
        (pa.array([1]), pa.array([0.1])),
        (pa.array([Decimal("1.5")]), pa.array([Decimal("10.25")])),
        (pa.array([1], pa.timestamp("ms")), pa.array([1], pa.timestamp("us"))),
    ],
)
def test_a_drifting_type_is_widened(tmp_path, order, narrow, wide):
    for name, column in zip(order, (narrow, wide), strict=True):
        (tmp_path / f"{name}.parquet").write_bytes(parquet(pa.table({"text": [name], "x": column})))
    found = {row["text"]: ([row["x"]], row["extra"]) for row in read(tmp_path).rows}
    assert [found[name] for name in order] == [(narrow.to_pylist(), None), (wide.to_pylist(), None)]


def test_what_the_wider_type_cannot_hold_goes_to_extra(tmp_path):
    first = {"text": ["a"], "n": [2**60 + 1], "t": [datetime(9999, 1, 1)]}
    second = {"text": ["b"], "n": [0.5], "t": pa.array([1000], pa.timestamp("ns"))}
    for name, columns in [("a", first), ("b", second)]:
        (tmp_path / f"{name}.parquet").write_bytes(parquet(pa.table(columns)))
    extras = read(tmp_path).table["extra"].to_pylist()
    assert (json.loads(extras[0]), extras[1]) == ({"n": 2**60 + 1, "t": "9999-01-01 00:00:00.000000"}, None)


@pytest.mark.parametrize("extension", WRITERS)
@pytest.mark.parametrize("text_type", [pa.string(), pa.binary()])
def test_bad_rows_are_rejected_alone(tmp_path, extension, text_type):
    text = pa.array([b"a", None, b"\xff", b"x" * 11, b"b", b"c"]).view(text_type)
    notes = pa.ListArray.from_arrays(range(7), pa.array([b""] * 4 + [b"\xff", b""]).view(pa.string()))
    (tmp_path / f"a.{extension}").write_bytes(WRITERS[extension](pa.table({"text": text, "notes": notes})))
    result = read(tmp_path, max_document_bytes=10)

    assert (result.texts, result.positions) == (["a", "c"], [1, 6])
    assert result.faults == [(2, "missing-text"), (3, "bad-bytes"), (4, "too-large"), (5, "bad-bytes")]
    assert json.loads(result.rejects[0].raw) == {"text": None, "notes": [""]}


@pytest.mark.parametrize("extension", WRITERS)
@pytest.mark.parametrize("length", [3, 60, -5])
def test_truncation_is_an_error(tmp_path, extension, length):
    (tmp_path / f"a.{extension}").write_bytes(WRITERS[extension](pa.table({"text": ["Tere."]}))[:length])
    with pytest.raises(MorphrayError, match=f"{extension} is truncated"):
        read(tmp_path)


def test_a_changed_page_is_noticed_by_its_checksum(tmp_path):
    settings = {"compression": "none", "write_page_checksum": True, "write_statistics": False}
    (tmp_path / "a.parquet").write_bytes(
        parquet(pa.table({"text": ["Tere."]}), **settings).replace(b"Tere", b"Kere")
    )
    assert fault(tmp_path) == ("a.parquet", "damaged")


@pytest.mark.parametrize("change", [lambda stream: stream[:-8], lambda stream: stream * 2])
def test_an_arrow_stream_ends_at_its_end_mark(tmp_path, change):
    sink, table = pa.BufferOutputStream(), pa.table({"text": ["Tere."]})
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    (tmp_path / "a.arrows").write_bytes(change(sink.getvalue().to_pybytes()))
    assert fault(tmp_path) == ("a.arrows", "damaged")
