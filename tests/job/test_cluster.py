"""The job on a real cluster, whose nodes come and go."""

import json
import re
import shutil
from statistics import fmean

import fsspec
import pyarrow.parquet as pq
import pytest
import toy
from job.clusters import Cluster
from job.corpora import assert_annotated, assert_tagged_on_gpu_nodes, documents, lines
from job.processes import RAY, ROOT, annotate_command, receipts
from s3 import SECRET_KEY, bucket, s3_server  # noqa: F401

from morphray.models import store

pytestmark = pytest.mark.ray


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, request):
    s3_port = request.getfixturevalue("s3_server").port if shutil.which("minio") else None
    with Cluster(tmp_path_factory.mktemp("cluster"), s3_port) as cluster:
        cluster.start_head()
        cluster.add_node(cpus=1)
        yield cluster


def test_job_submit(cluster, start, tmp_path, tiny_model):
    (tmp_path / "a.jsonl").write_bytes(lines(documents(30)))
    arguments = annotate_command(tmp_path / "a.jsonl", tmp_path / "out", tiny_model, "--output-format=arrow")[
        2:
    ]
    submit = [RAY, "job", "submit", f"--address=http://127.0.0.1:{cluster.dashboard_port}"]
    command = [*submit, "--working-dir", ".", "--", "python", "jobs/annotate.py", *arguments]
    assert "holds 30 documents" in start(command, cwd=ROOT, env=cluster.node_environment).ends_with(0)
    assert_annotated(tmp_path / "out", documents(30), tiny_model, format="arrow")


def test_jackknife_is_submitted_and_keeps_everything_in_s3(cluster, start, tmp_path, bucket):  # noqa: F811
    s3 = fsspec.filesystem("s3")
    s3.put(str(toy.write_treebank(tmp_path / "in.conllu", 200)), f"{bucket}/in.conllu")
    recipe = {
        "lang": "nl",
        "tagger": toy.TAGGER.model_dump(),
        "schedule": {"epochs": 3, "learning_rate": 0.02},
    }
    s3.pipe(f"{bucket}/recipe.yaml", json.dumps(recipe).encode())
    command = [
        RAY,
        "job",
        "submit",
        f"--address=http://127.0.0.1:{cluster.dashboard_port}",
        "--working-dir=.",
    ]
    command += ["--", "python", "jobs/jackknife.py", f"{bucket}/in.conllu", "--lang=nl", "--folds=2"]
    command += [f"--config={bucket}/recipe.yaml", f"--output={bucket}/out.parquet"]
    start(command, cwd=ROOT, env=cluster.node_environment).ends_with(0)

    s3.invalidate_cache()
    words = (
        pq.read_table(f"{bucket}/out.parquet", filesystem=s3)["rows"].combine_chunks().flatten().to_pylist()
    )
    assert fmean(word["upos"] == word["gold_upos"] for word in words) > 0.9
    assert len(s3.glob(f"{bucket}/out.parquet.work/fold-*/done")) == 2


def test_an_output_that_the_nodes_do_not_share_is_refused(cluster, start, tmp_path, tiny_model):
    """This path leads each process to its own working directory."""
    (tmp_path / "a.jsonl").write_bytes(lines(documents(5)))
    command = annotate_command(tmp_path / "a.jsonl", "/proc/self/cwd/unshared", tiny_model)
    output = start(command, cwd=tmp_path, env=cluster.environment).ends_with(1)
    [said] = [line for line in output.splitlines() if not line.endswith(" left")]
    assert "does not share /proc/self/cwd/unshared" in said


def test_s3_with_a_server_that_goes_away(cluster, start, tiny_model, bucket, s3_server):  # noqa: F811
    s3 = fsspec.filesystem("s3")
    s3.pipe({f"{bucket}/in/{record['id']}.jsonl": lines([record]) for record in documents(1100)})
    store.publish(tiny_model, f"{bucket}/model")
    command = annotate_command(f"{bucket}/in", f"{bucket}/out", f"{bucket}/model", "--unit-bytes=4000")
    job = start(command, env=cluster.environment)
    job.until(lambda: s3.invalidate_cache() or s3.find(f"{bucket}/out/_units"), "a part")
    s3_server.stop()
    try:
        job.until(lambda: "Waiting for the storage" in job.said, "word of the outage")
    finally:
        s3_server.start()
    said = job.ends_with(0)

    s3.invalidate_cache()
    assert_annotated(f"{bucket}/out".removeprefix("s3://"), documents(1100), tiny_model, filesystem=s3)
    logs = b"".join(path.read_bytes() for path in cluster.scratch.glob("ray/session_2*/logs/**/*.*"))
    assert logs
    assert SECRET_KEY.encode() not in said.encode() + logs + s3.cat(f"{bucket}/out/_manifest.json")


def test_two_jobs_on_one_folder(cluster, start, tmp_path, tiny_model):
    """They race to create it, and the one with more files extends the other's plan."""
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.jsonl").write_bytes(lines(documents(150)))
    (tmp_path / "in/b.jsonl").write_bytes(lines(documents(50, first=150)))
    cluster.add_node(cpus=1)
    commands = [
        annotate_command(tmp_path / name, tmp_path / "out", tiny_model) for name in ("in/a.jsonl", "in")
    ]
    for job in [start(command, env=cluster.environment) for command in commands]:
        job.ends_with(0)
    assert_annotated(tmp_path / "out", documents(200), tiny_model)
    assert json.loads((tmp_path / "out/_SUCCESS").read_text())["total"]["documents"] == 200


def has_torch(process):
    return any("libtorch" in region.path for region in process.memory_maps())


def test_a_gpu_node_gets_the_model_pool_and_actors_and_nodes_may_die(cluster, start, tmp_path, tiny_model):
    (tmp_path / "a.jsonl").write_bytes(lines(documents(700)))
    output, gpu_node = tmp_path / "out", cluster.add_node(cpus=0, gpus=1)
    job = start(annotate_command(tmp_path / "a.jsonl", output, tiny_model), env=cluster.environment)

    job.until(lambda: receipts(output) >= 2, "two parts")
    analysing, *_ = [node for node in cluster.nodes if node != gpu_node and node.named("StageActor")]
    with_torch = [node for node in cluster.nodes if any(map(has_torch, node.named("serve(")))]
    assert with_torch == [gpu_node]
    gpu_node.named("StageActor")[0].kill()
    done = receipts(output)
    job.until(lambda: receipts(output) >= done + 5, "more parts")
    analysing.kill()  # and with it the units that it has analysed ahead
    assert not (output / "_SUCCESS").exists()
    cluster.add_node(cpus=1)

    assert not re.search("Rejected|Traceback", job.ends_with(0))
    assert_annotated(output, documents(700), tiny_model)
    assert_tagged_on_gpu_nodes(output)
