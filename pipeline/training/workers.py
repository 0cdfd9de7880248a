"""The processes that train and label. Ray starts only when one of them has something to do."""

from contextlib import ExitStack

import ray

from morphray.models.errors import MorphrayError
from morphray.pipeline.runtime.session import is_embedded, ray_session, usable_cpus


class Workers(ExitStack):
    def __init__(self, n: int) -> None:
        super().__init__()
        self.n = n
        self.threads = max(usable_cpus() // n, 1) if is_embedded() else 1
        self.max_failures = 0 if is_embedded() else 3
        """A cluster's nodes come and go; on one machine, what failed once would fail again."""
        self._started = False

    def start(self) -> None:
        if not self._started:
            self.enter_context(ray_session(max(usable_cpus(), self.n), worker_output=True))
            self._started = True
            if is_embedded() and 0 < (n_gpus := ray.cluster_resources().get("GPU", 0)) < self.n:
                raise MorphrayError(
                    f"each worker needs a GPU of its own: give --workers {n_gpus:.0f} or fewer"
                )

    def use_gpu(self) -> bool:
        return bool(ray.cluster_resources().get("GPU"))
