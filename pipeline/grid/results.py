"""What a row of the grid scored on a corpus."""

from typing import Self

import fsspec
from pydantic import Field

from morphray.models.settings import Settings


class Result(Settings):
    settings: str
    data: str
    """Digests of the recipe and of the files: a result stands only while both are the same."""
    scores: dict[str, float]
    """On the test file. `accuracy` is that of the part of speech and all features together."""
    f1: dict[str, float] = Field(default_factory=dict)

    @classmethod
    def load(cls, folder: str) -> Self | None:
        fs, path = fsspec.url_to_fs(f"{folder}/result.json")
        return cls.model_validate_json(fs.cat_file(path)) if fs.exists(path) else None

    def save(self, folder: str) -> None:
        write(f"{folder}/result.json", self.model_dump_json(indent=2) + "\n")


def write(url: str, text: str) -> None:
    """All of it or nothing."""
    fs, path = fsspec.url_to_fs(url)
    fs.makedirs(path.rpartition("/")[0], exist_ok=True)
    fs.pipe_file(f"{path}.partial", text.encode())
    fs.mv(f"{path}.partial", path)
