"""Documents that crash or hang native code, and storage that fails."""

import json
import os
import signal
import time
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from job import poison
from job.corpora import assert_annotated, documents, lines
from job.processes import ROOT

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.corpus import ReadOptions, SourceUnavailableError, discover, read_units
from morphray.pipeline.job import actors, resuming
from morphray.pipeline.job.config import AnnotateJob
from morphray.pipeline.job.isolation import CallFailedError, Isolated
from morphray.pipeline.job.output import Output
from morphray.pipeline.job.quarantine import without_culprits


@pytest.fixture(autouse=True)
def children_find_poison(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))


@pytest.fixture
def isolated():
    isolated = Isolated(poison.build)
    yield isolated
    isolated.close()


@pytest.mark.parametrize(
    ("text", "seconds", "reason", "detail"),
    [
        ("crash", 600, "crashed", "Segmentation"),
        ("hang", 0.5, "hung", "time"),
        ("raise", 600, "crashed", "a bug"),
    ],
)
def test_a_failure_costs_one_call(isolated, text, seconds, reason, detail):
    first = isolated("fine", seconds=600)
    assert isolated("fine", seconds=600) == first
    with pytest.raises(CallFailedError, match=detail) as failure:
        isolated(text, seconds=seconds)
    assert failure.value.reason == reason
    assert isolated("fine", seconds=600) != first


def test_a_child_killed_while_idle_is_replaced(isolated):
    os.kill(isolated("fine", seconds=600), signal.SIGKILL)
    with pytest.raises(CallFailedError):
        isolated("fine", seconds=600)
    assert isolated("fine", seconds=600)


def test_a_users_mistake_is_not_a_documents_fault(isolated):
    with pytest.raises(MorphrayError, match="a mistake"):
        isolated("refuse", seconds=600)
    broken = Isolated(poison.fail_to_build)
    with pytest.raises(MorphrayError, match="cannot load the model"):
        broken("fine", seconds=600)
    broken.close()


@given(st.sets(st.integers(0, 39), max_size=10), st.integers(0, 30))
def test_exactly_the_guilty_are_rejected_though_any_call_may_be_killed(guilty, killed):
    calls = iter(range(10_000))

    def process(rows):
        if next(calls) == killed or guilty & set(rows):
            raise CallFailedError("crashed", "")
        return rows

    kept, culprits = without_culprits(process, 40, check_health=lambda: None)
    assert (set(culprits), kept) == (guilty, sorted(set(range(40)) - guilty))


@pytest.mark.parametrize(("n_documents", "health_fails"), [(1, True), (1000, False)])
def test_nothing_is_rejected_when_everything_fails(n_documents, health_fails):
    def fail(*arguments):
        raise CallFailedError("crashed", "out of memory")

    with pytest.raises(MorphrayError, match=r"no single document.*out of memory"):
        without_culprits(fail, n_documents, check_health=fail if health_fails else lambda: None)


def begin(tmp_path, records, **read):
    (tmp_path / "a.jsonl").write_bytes(lines(records))
    job = AnnotateJob(
        inputs=(f"{tmp_path}/a.jsonl",), output=f"{tmp_path}/out", lang="nl", read=ReadOptions(**read)
    )
    sources = discover(job.inputs, job.read).sources
    return job, resuming.begin(job, Output(job.output, "parquet"), sources, "model")


def test_the_actors_reject_a_crashing_document_alone(tmp_path, tiny_model, monkeypatch):
    good = list(documents(2))
    job, state = begin(tmp_path, [good[0], good[1], {"id": "x", "text": "crash"}])
    monkeypatch.setattr(actors, "Tagging", poison.build_tagging)
    monkeypatch.setattr("ray.get_gpu_ids", list)
    model = SimpleNamespace(unpack=lambda: tiny_model)
    context = actors.Context(job.output, state.manifest.recipe, state.manifest.layout, model)
    [row] = actors.read(actors.to_row(state.pending[0], set()), job.read)

    statistics, _ = actors.from_row(actors.TagAndPublish(context)(actors.Analyse(context)(row)))

    assert (statistics.documents, statistics.rejected) == (2, {"crashed": 1})
    assert_annotated(job.output, good, tiny_model)
    [reject] = [json.loads(path.read_text()) for path in (tmp_path / "out/_rejected").iterdir()]
    assert (reject["file"], reject["position"], reject["raw"]) == (job.inputs[0], 3, "crash")


def test_a_reader_goes_on_where_an_outage_stopped_it(tmp_path, monkeypatch):
    job, state = begin(tmp_path, documents(20), unit_bytes=500)
    [task] = state.pending
    names = [unit.name for unit in read_units(task, job.read)]

    def two_at_a_time(*arguments):
        for number, unit in enumerate(read_units(*arguments)):
            if number == 2:
                raise SourceUnavailableError("gone")
            yield unit

    monkeypatch.setattr(actors, "read_units", two_at_a_time)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    rows = actors.read(actors.to_row(task, {names[1]}), job.read)
    assert [actors.from_row(row)[0].name for row in rows] == [names[0], *names[2:]]

    monkeypatch.setattr("morphray.pipeline.job.storage.PATIENCE_SECONDS", 0)
    with pytest.raises(SourceUnavailableError):
        list(actors.read(actors.to_row(task, set()), job.read))
