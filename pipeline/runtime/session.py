"""A connection to the user's cluster, or else a private Ray that lasts as long as the command."""

import logging
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import psutil
import ray
from ray._private import ray_constants, utils
from ray._private.node import Node
from ray._private.ray_logging import global_worker_stdstream_dispatcher
from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]
from ray.experimental.internal_kv import _internal_kv_put

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.runtime import janitor

_CONNECT_SECONDS = 30
_LONGEST_TEMP_ROOT = 20
"""Ray's sockets lie some 85 characters below the root, and a socket's path may have 107."""


def is_embedded() -> bool:
    return os.environ.get("RAY_ADDRESS", "") in ("", "local")


@contextmanager
def ray_session(cpus: int | None = None, *, worker_output: bool = False) -> Iterator[None]:
    """Attach to the cluster at RAY_ADDRESS, or start an embedded Ray that keeps to loopback.

    `cpus` is what an embedded Ray declares; by default, as many as this process may use.
    With `worker_output`, what tasks and actors print to stdout is shown, and none of Ray's logs.
    """
    with _embedded(cpus or usable_cpus(), worker_output) if is_embedded() else _attached(worker_output):
        if worker_output:
            global_worker_stdstream_dispatcher.remove_handler("ray_print_logs")
            global_worker_stdstream_dispatcher.add_handler("ray_print_logs", _show_prints)
        yield


def usable_cpus() -> int:
    """Ray heeds a container's quota, but not the affinity that taskset and Slurm set."""
    quota = int(utils.get_num_cpus(override_docker_cpu_warning=True, truncate=False))
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else quota
    return max(1, min(quota, affinity))


def _show_prints(batch: dict[str, Any]) -> None:
    if not batch["is_err"] and batch["pid"] not in ("autoscaler", "raylet"):
        for line in batch["lines"]:
            print(line, file=sys.stderr, flush=True)


def _init(failure: str, **options: Any) -> None:
    """Ray's native code prints harmless errors unless told not to, and then prints that it was told."""
    with ExitStack() as stack, open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        stack.enter_context(patch.dict(os.environ, {"RAY_BACKEND_LOG_LEVEL": "fatal"} | dict(os.environ)))
        for descriptor in (1, 2):
            stack.callback(os.close, original := os.dup(descriptor))
            stack.callback(os.dup2, original, descriptor)
            os.dup2(nowhere.fileno(), descriptor)
        try:
            ray.init(logging_level=logging.ERROR, **options)
        except Exception as error:  # Ray raises some as bare exceptions
            raise MorphrayError(f"{failure}: {' '.join(str(error).split())}") from error


@contextmanager
def _attached(worker_output: bool) -> Iterator[None]:
    if "://" in os.environ["RAY_ADDRESS"]:
        raise MorphrayError(
            "RAY_ADDRESS is a URL: use `ray job submit`, or set it to HOST:PORT on a node of the cluster"
        )
    failure = "cannot join the cluster at RAY_ADDRESS (unset it to run on this machine)"
    host, _, port = os.environ["RAY_ADDRESS"].rpartition(":")
    if host:  # Ray would knock in silence for a quarter of an hour
        try:
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        except (OSError, ValueError, OverflowError) as error:
            raise MorphrayError(f"{failure}: {error}") from None
    _init(failure, log_to_driver=worker_output)
    try:
        yield
    finally:
        ray.shutdown()


@contextmanager
def _embedded(cpus: int, worker_output: bool) -> Iterator[None]:
    root = tempfile.gettempdir() if len(tempfile.gettempdir()) <= _LONGEST_TEMP_ROOT else "/tmp"
    with ExitStack() as stack:
        folder = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="morphray-", dir=root, ignore_cleanup_errors=True)
        )
        stack.enter_context(patch.dict(os.environ, _environment(folder)))
        # This process read its settings when it imported Ray, and keeps the first token that it sees.
        stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
        AuthenticationTokenLoader.instance().reset_cache()
        stack.callback(AuthenticationTokenLoader.instance().reset_cache)
        others = set(psutil.Process().children())
        after_stopping = stack.enter_context(ExitStack())
        stack.callback(_stop, others)
        with _without_services(worker_output):
            _init(
                "cannot start Ray",
                address="local",
                num_cpus=cpus,
                include_dashboard=False,
                log_to_driver=worker_output,
                _temp_dir=f"{folder}/ray",  # Ray opens its own folder to everyone
            )
        command = [sys.executable, "-P", janitor.__file__, folder, *(str(p.pid) for p in _started(others))]
        after_stopping.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True))
        # An empty address for the API server, or Ray Train would wait for one.
        _internal_kv_put(ray_constants.DASHBOARD_ADDRESS, b"", namespace=ray_constants.KV_NAMESPACE_DASHBOARD)
        yield


def _environment(folder: str) -> dict[str, str]:
    loopback = socket.if_indextoname(1)
    return {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, this keeps Ray to loopback on Linux
        "GLOO_SOCKET_IFNAME": loopback,
        "NCCL_SOCKET_IFNAME": loopback,
        "RAY_AUTH_TOKEN": secrets.token_hex(32),  # or Ray would leave one in the user's home
        "RAY_TMPDIR": folder,
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_worker_niceness": "0",  # at Ray's 15, any other busy program would all but stop the work
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
        # On a busy machine Ray would kill workers that are slow to start, and start them again.
        "RAY_worker_register_timeout_seconds": "600",
        # With no dashboard, nobody reads these.
        "RAY_enable_metrics_collection": "0",
        "RAY_task_events_report_interval_ms": "0",
    }


@contextmanager
def _without_services(worker_output: bool) -> Iterator[None]:
    """Leave out processes that one machine does not need, for which Ray has no switches.

    The API server runs even with the dashboard off, and asks three clouds' metadata services where it is.
    The others only cost seconds. If a later Ray renames any of these, starting fails.
    """
    with ExitStack() as stack:
        for name in ["start_api_server", "start_monitor", *([] if worker_output else ["start_log_monitor"])]:
            stack.enter_context(patch.object(Node, name, lambda *args, **kwargs: None))
        # Ray starts its minimal agent where the dashboard's packages are missing.
        stack.enter_context(patch.object(utils, "get_dashboard_dependency_error", ImportError))
        yield


def _started(others: set[psutil.Process]) -> set[psutil.Process]:
    return janitor.with_descendants(set(psutil.Process().children()) - others)


def _stop(others: set[psutil.Process]) -> None:
    """Ray's own shutdown leaves agents and busy workers to find out later."""
    started = _started(others)
    ray.shutdown()
    janitor.kill(started)
