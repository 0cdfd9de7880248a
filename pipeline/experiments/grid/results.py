"""What a row of the grid scored on a corpus."""

from typing import Self

import fsspec
from pydantic import Field

from morphray.models.base.files import reaching, write_file
from morphray.models.base.settings import Settings


class Result(Settings):
    settings: str
    data: str
    """Digests of the recipe and of the files: a result stands only while both are the same."""
    scores: dict[str, float]
    """On the test file. `accuracy` is that of the part of speech and all features together."""
    f1: dict[str, float] = Field(default_factory=dict)

    @classmethod
    def load(cls, folder: str) -> Self | None:
        with reaching(url := f"{folder}/result.json"):
            fs, path = fsspec.url_to_fs(url)
            return cls.model_validate_json(fs.cat_file(path)) if fs.exists(path) else None

    def save(self, folder: str) -> None:
        write(f"{folder}/result.json", self.model_dump_json(indent=2) + "\n")


def write(url: str, text: str) -> None:
    write_file([text.encode()], url)
