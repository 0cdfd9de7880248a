"""How many actors there are, and what they reserve.

Without GPUs there is one pool, with an actor for each core. With GPUs, a pool on the CPUs feeds one on the
GPUs. Readers reserve nothing, so they never wait for a CPU that an actor holds.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import ray
import yaml
from ray.data import ActorPoolStrategy, TaskPoolStrategy

from morphray.models.base.errors import MorphrayError
from morphray.models.config import Size
from morphray.pipeline.runtime import is_embedded

Device = Literal["auto", "cpu", "gpu"]

_ACTORS_PER_GPU = 4
"""Lemmas and Parquet take CPU time between the batches, so one actor would not keep a GPU busy."""
_ACTORS_PER_READER = 8
_BYTES_FOR_RAY = 1e9
_BYTES_PER_CORE = 1.25e9
"""A core's share of the actors, late in a long Estonian job."""
_ENCODER_BYTES = 0.7e9
"""What an actor needs beyond that for the large model."""


class ClusterCapacity(NamedTuple):
    cpus: int
    gpus: int

    @classmethod
    def of(cls, resources: dict[str, Any]) -> Self:
        return cls(int(resources.get("CPU", 0)), int(resources.get("GPU", 0)))

    @classmethod
    def within_memory(cls, resources: dict[str, Any], size: Size = "small") -> Self:
        """One machine's cores, but no more than its memory has room for."""
        cpus, gpus = cls.of(resources)
        per_core = _BYTES_PER_CORE + _ENCODER_BYTES * (size == "large")
        room = int((resources["memory"] - _BYTES_FOR_RAY) // per_core)
        return cls(max(1, min(cpus, room)), gpus)

    @classmethod
    def allowed(cls) -> Self:
        """What the autoscaler may add up to. Ray has no call for this, but `ray up` leaves it on the head."""
        path = Path.home() / "ray_bootstrap_config.yaml"
        config = yaml.safe_load(path.read_bytes()) if path.exists() else {}
        totals: Counter[str] = Counter()
        for name, kind in config.get("available_node_types", {}).items():
            n_nodes = min(kind["max_workers"], config["max_workers"]) + (name == config["head_node_type"])
            totals.update({resource: n_nodes * amount for resource, amount in kind["resources"].items()})
        return cls.of(totals)


@dataclass(frozen=True)
class ActorPoolSpec:
    first: int
    most: int
    cpus: float
    """What each actor reserves, as is `gpus`."""
    gpus: float
    is_elastic: bool
    """On a cluster, Ray Data grows and shrinks the pool as nodes come and go."""

    @property
    def options(self) -> dict[str, Any]:
        """For `map_batches`."""
        if self.is_elastic:  # such a pool grows only when units queue at its actors
            compute = ActorPoolStrategy(min_size=1, initial_size=self.first, max_size=self.most)
        else:  # the actors that share a GPU cover each other's waits, and need no queue
            compute = ActorPoolStrategy(size=self.most, max_tasks_in_flight_per_actor=1 if self.gpus else 2)
        return {"compute": compute, "num_cpus": self.cpus} | ({"num_gpus": self.gpus} if self.gpus else {})


def plan_pools(
    now: ClusterCapacity, limit: ClusterCapacity, device: Device, n_units: int, is_elastic: bool
) -> list[ActorPoolSpec]:
    """The pool on the CPUs, and then any on the GPUs."""
    if not limit.cpus:
        raise MorphrayError("the cluster has no CPUs and cannot add any: start a worker node")
    if device == "gpu" and not limit.gpus:
        raise MorphrayError("there is no GPU that torch can use: leave out --device gpu")

    def pool(first: int, most: int, cpus: float, gpus: float) -> ActorPoolSpec:
        return ActorPoolSpec(max(1, min(first, n_units)), max(1, min(most, n_units)), cpus, gpus, is_elastic)

    # An autoscaler adds nodes for what is reserved, so there the actors must add up to the limit.
    # Elsewhere half a CPU leaves room for the actors of a lost node.
    pools = [pool(now.cpus, limit.cpus, 0.5 if now.cpus == limit.cpus else 1, 0)]
    if device != "cpu" and limit.gpus:
        first, most = (min(size.gpus * _ACTORS_PER_GPU, size.cpus) for size in (now, limit))
        pools.append(pool(first, most, 0, 1 / _ACTORS_PER_GPU))
    return pools


def pools_for_cluster(device: Device, n_units: int, size: Size) -> list[ActorPoolSpec]:
    resources = ray.cluster_resources()
    if is_embedded():
        cpus, gpus = ClusterCapacity.within_memory(resources, size)
        now = ClusterCapacity(cpus, gpus if gpus and device != "cpu" and _has_cuda() else 0)
        return plan_pools(now, now, device, n_units, is_elastic=False)
    now = ClusterCapacity.of(resources)
    return plan_pools(
        now, ClusterCapacity(*map(max, now, ClusterCapacity.allowed())), device, n_units, is_elastic=True
    )


def reader_options(pools: Sequence[ActorPoolSpec]) -> dict[str, Any]:
    return {"compute": TaskPoolStrategy(size=math.ceil(pools[0].most / _ACTORS_PER_READER)), "num_cpus": 0}


def _has_cuda() -> bool:
    from morphray.models.base.devices import choose_device  # only a machine with a GPU imports torch for this

    return choose_device() == "cuda"
