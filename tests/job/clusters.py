"""A Ray cluster on loopback, whose head has no CPUs, as in cluster.yaml."""

import re
import secrets
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from job.processes import RAY, Started, guarded_environment
from s3 import client_environment, free_port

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
    def __init__(self, folder, s3_port=None):
        self.folder = folder
        self.scratch = Path(tempfile.mkdtemp(dir="/tmp"))  # sockets need a short path
        self.port, self.dashboard_port = free_port(), free_port()
        self.node_environment = guarded_environment(folder) | client_environment(s3_port or free_port())
        self.node_environment |= {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_worker_niceness": "0",
            "RAY_worker_register_timeout_seconds": "600",
            "RAY_agent_register_timeout_ms": "600000",
            "RAY_DASHBOARD_STARTUP_TIMEOUT_S": "600",
            "RAY_USAGE_STATS_REPORT_URL": "disabled",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_TMPDIR": str(self.scratch),
        }
        self.environment = self.node_environment | {"RAY_ADDRESS": f"127.0.0.1:{self.port}"}
        # Without this file a head asks the clouds' metadata services where it is.
        (folder / "home/ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        self.nodes = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for node in reversed(self.nodes):
            node.kill()
        shutil.rmtree(self.scratch, ignore_errors=True)
        assert (self.folder / "contacts").read_text() == ""

    def start_head(self, *extra):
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
            RAY,
            "start",
            "--head",
            "--block",
            "--num-cpus=0",
            f"--object-store-memory={STORE}",
            *options,
            *extra,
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
