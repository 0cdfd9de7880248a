"""How many actors there are, and what they reserve.

The two pools have more actors than there are cores, so that neither leaves a core idle while it waits for
the other. Readers reserve nothing, so they never wait for a CPU that an actor holds.
"""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import ray
import yaml
from ray.data import ActorPoolStrategy, TaskPoolStrategy

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.job.config import Device
from morphray.pipeline.runtime import is_embedded

_ANALYSERS_PER_CORE = 0.5
_TAGGERS_PER_CORE = 0.75
_TAGGERS_PER_GPU = 4
"""Lemmas and Parquet take CPU time between the batches, so one actor would not keep a GPU busy."""
_ANALYSERS_PER_READER = 4
_BYTES_FOR_RAY = 1e9
_BYTES_PER_CORE = 1.25e9
"""A core's share of the actors, late in a long Estonian job."""


class Capacity(NamedTuple):
    cpus: int
    gpus: int

    @classmethod
    def of(cls, resources: dict[str, Any]) -> Self:
        return cls(int(resources.get("CPU", 0)), int(resources.get("GPU", 0)))

    @classmethod
    def within_memory(cls, resources: dict[str, Any]) -> Self:
        """One machine's cores, but no more than its memory has room for."""
        cpus, gpus = cls.of(resources)
        room = int((resources["memory"] - _BYTES_FOR_RAY) // _BYTES_PER_CORE)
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


class Sizes(NamedTuple):
    analysers: int
    taggers: int

    @classmethod
    def of(cls, capacity: Capacity, on_gpus: bool, n_units: int) -> Self:
        if on_gpus:
            wanted = capacity.cpus, min(capacity.gpus * _TAGGERS_PER_GPU, capacity.cpus)
        else:
            wanted = (
                math.ceil(capacity.cpus * _ANALYSERS_PER_CORE),
                math.ceil(capacity.cpus * _TAGGERS_PER_CORE),
            )
        return cls(*(max(1, min(n, n_units)) for n in wanted))


@dataclass(frozen=True)
class Pools:
    first: Sizes
    most: Sizes
    cpus_per_actor: float
    on_gpus: bool
    elastic: bool
    """On a cluster, Ray Data grows and shrinks the pools as nodes come and go."""

    @classmethod
    def plan(cls, now: Capacity, limit: Capacity, device: Device, n_units: int, elastic: bool) -> Self:
        if not limit.cpus:
            raise MorphrayError("the cluster has no CPUs and cannot add any: start a worker node")
        if device == "gpu" and not limit.gpus:
            raise MorphrayError("there is no GPU that torch can use: leave out --device gpu")
        on_gpus = device != "cpu" and limit.gpus > 0
        # An autoscaler adds nodes for what is reserved, so there the pools must add up to the limit.
        # Elsewhere half a CPU leaves room for the actors of a lost node, and for both pools on any node.
        reserved = 0.5 if now.cpus == limit.cpus else 1 if on_gpus else 0.75
        first, most = Sizes.of(now, on_gpus, n_units), Sizes.of(limit, on_gpus, n_units)
        return cls(first, most, reserved, on_gpus, elastic)

    @classmethod
    def for_cluster(cls, device: Device, n_units: int) -> Self:
        resources = ray.cluster_resources()
        if is_embedded():
            cpus, gpus = Capacity.within_memory(resources)
            now = Capacity(cpus, gpus if gpus and device != "cpu" and _has_cuda() else 0)
            return cls.plan(now, now, device, n_units, elastic=False)
        now = Capacity.of(resources)
        return cls.plan(now, Capacity(*map(max, now, Capacity.allowed())), device, n_units, elastic=True)

    @property
    def readers(self) -> dict[str, Any]:
        size = math.ceil(self.most.analysers / _ANALYSERS_PER_READER)
        return {"compute": TaskPoolStrategy(size=size), "num_cpus": 0}

    @property
    def cpu(self) -> dict[str, Any]:
        compute = self._strategy(self.first.analysers, self.most.analysers, queued=2)
        return {"compute": compute, "num_cpus": self.cpus_per_actor}

    @property
    def model(self) -> dict[str, Any]:
        # With a unit queued at one actor, another would idle at the end.
        compute = self._strategy(self.first.taggers, self.most.taggers, queued=1)
        if self.on_gpus:
            return {"compute": compute, "num_cpus": 0, "num_gpus": 1 / _TAGGERS_PER_GPU}
        return {"compute": compute, "num_cpus": self.cpus_per_actor}

    def _strategy(self, first: int, most: int, queued: int) -> ActorPoolStrategy:
        if self.elastic:  # such a pool grows only when units queue at its actors
            return ActorPoolStrategy(min_size=1, initial_size=first, max_size=most)
        return ActorPoolStrategy(size=most, max_tasks_in_flight_per_actor=queued)


def _has_cuda() -> bool:
    import torch  # a second that only a machine with a GPU spends

    return torch.cuda.is_available()
