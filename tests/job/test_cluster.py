"""The job on a real cluster: a head without CPUs, as in cluster.yaml, and nodes that come and go."""

import json
import re
import secrets
import shutil
import sys
import tempfile
import time
from pathlib import Path

import fsspec
import pytest
from job.corpora import assert_annotated, documents, lines
from job.processes import RAY, ROOT, Started, annotate_command, guarded_environment, receipts
from s3 import SECRET_KEY, bucket, client_environment, free_port, s3_server  # noqa: F401

from morphray.models import store

pytestmark = pytest.mark.ray
STORE = 200_000_000
# As in ray.cluster_utils: `ray start` adds a node only to a cluster that listens on every interface.
NODE = """
import signal
from ray._private.node import Node
from ray._private.parameter import RayParams

params = RayParams(
    gcs_address="127.0.0.1:{port}", node_ip_address="127.0.0.1", num_cpus={cpus}, num_gpus={gpus},
    object_store_memory={store}, dashboard_agent_listen_port=0, include_log_monitor=False,
)
node = Node(params, head=False)
print("Ray runtime started", flush=True)
signal.pause()
"""


class Cluster:
    def __init__(self, folder, s3_port):
        self.folder = folder
        self.scratch = Path(tempfile.mkdtemp(dir="/tmp"))  # sockets need a short path
        self.port, self.dashboard_port = free_port(), free_port()
        self.node_environment = guarded_environment(folder) | client_environment(s3_port)
        self.node_environment |= {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_worker_niceness": "0",
            "RAY_USAGE_STATS_REPORT_URL": "disabled",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_TMPDIR": str(self.scratch),
        }
        self.environment = self.node_environment | {"RAY_ADDRESS": f"127.0.0.1:{self.port}"}
        # Without this file a head asks the clouds' metadata services where it is.
        (folder / "home/ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        self.nodes = []

    def start_head(self):
        ports = {
            "port": self.port,
            "dashboard-port": self.dashboard_port,
            "dashboard-agent-listen-port": free_port(),
            "ray-client-server-port": free_port(),
            "min-worker-port": 0,
            "max-worker-port": 0,
        }
        options = [f"--{name}={port}" for name, port in ports.items()]
        self._start(
            RAY, "start", "--head", "--block", "--num-cpus=0", f"--object-store-memory={STORE}", *options
        )

    def add_node(self, cpus, gpus=0):
        return self._start(
            sys.executable, "-c", NODE.format(port=self.port, cpus=cpus, gpus=gpus, store=STORE)
        )

    def _start(self, *command):
        """Ray gives a node 30 seconds to start, which a busy machine may miss."""
        for _ in range(3):
            node = Started(command, self.folder / f"node-{len(self.nodes)}", env=self.node_environment)
            self.nodes.append(node)
            if (
                node.until(lambda n=node: re.search("runtime started|timed out", n.said), "a node")[0]
                != "timed out"
            ):
                return node
            node.kill()
        pytest.fail(node.said)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, request):
    s3_port = request.getfixturevalue("s3_server").port if shutil.which("minio") else free_port()
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), s3_port)
    try:
        cluster.start_head()
        cluster.add_node(cpus=1)
        yield cluster
    finally:
        for node in reversed(cluster.nodes):
            node.kill()
        shutil.rmtree(cluster.scratch, ignore_errors=True)
    assert (cluster.folder / "contacts").read_text() == ""


def test_job_submit(cluster, start, tmp_path, tiny_model):
    (tmp_path / "a.jsonl").write_bytes(lines(documents(30)))
    arguments = annotate_command(tmp_path / "a.jsonl", tmp_path / "out", tiny_model, "--output-format=arrow")[
        2:
    ]
    submit = [RAY, "job", "submit", f"--address=http://127.0.0.1:{cluster.dashboard_port}"]
    command = [*submit, "--working-dir", ".", "--", "python", "jobs/annotate.py", *arguments]
    assert "holds 30 documents" in start(command, cwd=ROOT, env=cluster.node_environment).ends_with(0)
    assert_annotated(tmp_path / "out", documents(30), tiny_model, format="arrow")


def test_an_output_that_the_nodes_do_not_share_is_refused(cluster, start, tmp_path, tiny_model):
    """This path leads each process to its own working directory."""
    (tmp_path / "a.jsonl").write_bytes(lines(documents(5)))
    command = annotate_command(tmp_path / "a.jsonl", "/proc/self/cwd/unshared", tiny_model)
    [said] = start(command, cwd=tmp_path, env=cluster.environment).ends_with(1).splitlines()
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
        time.sleep(25)  # longer than the client goes on trying by itself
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


def test_a_gpu_node_gets_the_model_pool_and_actors_and_nodes_may_die(cluster, start, tmp_path, tiny_model):
    (tmp_path / "a.jsonl").write_bytes(lines(documents(700)))
    output, gpu_node = tmp_path / "out", cluster.add_node(cpus=0, gpus=1)
    job = start(annotate_command(tmp_path / "a.jsonl", output, tiny_model), env=cluster.environment)

    job.until(lambda: receipts(output) >= 2, "two parts")
    assert [node for node in cluster.nodes if node.named("TagAndPublish")] == [gpu_node]
    gpu_node.named("TagAndPublish")[0].kill()
    done = receipts(output)
    job.until(lambda: receipts(output) >= done + 5, "more parts")
    next(node for node in cluster.nodes if node.named("(Analyse)")).kill()
    assert not (output / "_SUCCESS").exists()
    cluster.add_node(cpus=1)

    assert not re.search("Rejected|Traceback", job.ends_with(0))
    assert_annotated(output, documents(700), tiny_model)
    assert "cpu" not in json.loads((output / "_SUCCESS").read_text())["total"]["devices"]
