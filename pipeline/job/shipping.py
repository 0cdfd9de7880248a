"""A model folder on the driver, brought to each node through Ray's object store."""

import shutil
import tempfile
from pathlib import Path

import ray


class ShippedModel:
    def __init__(self, folder: Path, fingerprint: str) -> None:
        self._files = ray.put({path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()})
        self._name = f"morphray-model-{fingerprint[:16]}"

    def unpack(self) -> Path:
        """The model on this node, whose actors share one copy."""
        context = ray.get_runtime_context()
        folder = Path(context.get_temp_dir(), context.get_session_name(), self._name)
        if not folder.exists():
            draft = Path(tempfile.mkdtemp(dir=folder.parent))
            for name, content in ray.get(self._files).items():
                (draft / name).write_bytes(content)
            try:
                draft.rename(folder)
            except OSError:  # another actor was first
                shutil.rmtree(draft)
        return folder
