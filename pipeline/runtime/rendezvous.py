"""How Ray Train's workers find each other in the embedded Ray, which takes some of Ray's private names."""

import os
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
from ray.train._internal.base_worker_group import BaseWorkerGroup
from ray.train.torch.config import (
    TorchConfig,
    _set_torch_distributed_env_vars,
    _setup_torch_process_group,
    _TorchBackend,
)


class _FileRendezvous(_TorchBackend):
    """Torch's TCP store listens on every interface, whatever address it is given. A file needs no port."""

    def on_start(self, worker_group: BaseWorkerGroup, backend_config: Any) -> None:
        store = Path(os.environ["RAY_TMPDIR"], f"rendezvous-{uuid.uuid4().hex}")
        worker_group.execute(_set_torch_distributed_env_vars)
        joined: list[Any] = [
            worker_group.execute_single_async(
                rank,
                _setup_torch_process_group,
                backend=backend_config.backend,
                world_rank=rank,
                world_size=len(worker_group),
                init_method=f"file://{store}",
                timeout_s=backend_config.timeout_s,
            )
            for rank in range(len(worker_group))
        ]
        ray.get(joined)


@dataclass
class OneMachineConfig(TorchConfig):
    @property
    def backend_cls(self) -> type[_TorchBackend]:
        return _FileRendezvous
