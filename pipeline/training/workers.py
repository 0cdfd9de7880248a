"""The processes that train and label. Ray starts only when one of them has something to do."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from math import ceil
from multiprocessing.pool import ThreadPool
from typing import TypeVar

import ray

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.runtime.session import is_embedded, ray_session, usable_cpus

T = TypeVar("T")
R = TypeVar("R")


class TrainingWorkers(ExitStack):
    """`n` processes for each training, and room for `at_once` trainings."""

    def __init__(self, n: int, at_once: int = 1) -> None:
        super().__init__()
        self.n, self.at_once = n, at_once
        self.threads = max(usable_cpus() // (n * at_once), 1) if is_embedded() else 1
        self.max_failures = 0 if is_embedded() else 3
        """A cluster's nodes come and go; on one machine, what failed once would fail again."""
        self._started = False

    def start(self) -> None:
        if not self._started:
            self.enter_context(ray_session(max(usable_cpus(), self.n * self.at_once), worker_output=True))
            self._started = True
            if is_embedded() and 0 < (n_gpus := ray.cluster_resources().get("GPU", 0)) < self.n:
                raise MorphrayError(
                    f"each worker needs a GPU of its own: give --workers {n_gpus:.0f} or fewer"
                )

    def side_by_side(self, train: Callable[[T], R], tasks: Sequence[T]) -> list[R]:
        """Call `train` for each task from `at_once` threads. A failure is raised once the others are done."""
        if tasks:
            self.start()  # here, as Ray's processes end with the thread that started them
        # Unlike an executor's, these threads do not hold up an interrupted command.
        with ThreadPool(self.at_once) as pool:
            return pool.map(train, tasks, chunksize=1)

    def use_gpu(self) -> bool:
        return bool(ray.cluster_resources().get("GPU"))

    def resources(self) -> dict[str, float]:
        """What one process reserves. Trainings that run at once share GPUs if there are too few.

        One with a GPU reserves no CPU, since a cluster's GPU nodes may offer none.
        """
        if n_gpus := ray.cluster_resources().get("GPU"):
            return {"CPU": 0, "GPU": 1 / ceil(self.at_once / max(n_gpus // self.n, 1))}
        return {"CPU": 1}
