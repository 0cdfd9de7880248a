"""The steps without Ray. The snippet in docs/python.md runs them on Ray."""

from types import SimpleNamespace

import pyarrow as pa
import pytest

from morphray.pipeline import Annotator, MorphrayError, annotate, datasets


@pytest.fixture
def steps(tiny_model, monkeypatch):
    monkeypatch.setattr("ray.get_gpu_ids", list)
    shipped = SimpleNamespace(unpack=lambda: tiny_model)
    analyse, tag = datasets.Analyse(shipped, "body"), datasets.Tag(shipped)
    return lambda block: [tag(row) for row in analyse(block)]


def test_a_block_is_cut_and_keeps_its_rows_and_columns(steps, tiny_model, monkeypatch):
    monkeypatch.setattr(datasets, "SMALLEST_UNIT", 16)
    texts = ["De katten slapen.", None, "", "De hond werkt. De boer zaagt.", None]
    body = pa.array(texts).dictionary_encode()
    units = steps(pa.table({"sentences": range(5), "body": body}))
    assert len(units) == 3
    annotator = Annotator("nl", tiny_model)
    assert pa.concat_tables(units).to_pylist() == [
        {"input_sentences": n, "body": text, "sentences": None if text is None else annotator(text)}
        for n, text in enumerate(texts)
    ]
    assert steps(pa.table({"body": [None]}))[0].to_pylist() == [{"body": None, "sentences": None}]


def test_mistakes_are_named(steps):
    with pytest.raises(MorphrayError, match="one of text"):
        steps(pa.table({"text": ["De kat"]}))
    with pytest.raises(MorphrayError, match="holds int64"):
        steps(pa.table({"body": [1]}))
    with pytest.raises(MorphrayError, match="not list"):
        annotate(["De kat"], "nl")


@pytest.mark.parametrize("cpus", [0, 1, 2, 64])
def test_pools_leave_every_cpu_to_other_steps(cpus, monkeypatch):
    monkeypatch.setattr("ray.cluster_resources", lambda: {"CPU": cpus, "GPU": 1})
    pools = datasets._pools(gpus=False)
    assert pools.cpu["num_cpus"] == pools.model["num_cpus"] == 0
    assert "num_gpus" not in pools.model
    assert sum(pools.most) >= cpus
    assert datasets._pools(gpus=True).model["num_gpus"] > 0
