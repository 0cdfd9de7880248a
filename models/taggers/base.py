"""What a model asks of its tagger."""

from pathlib import Path
from typing import Protocol

from morphray.models.data.batch import Batch
from morphray.models.data.tags import Tagging


class Tagger(Protocol):
    def tag(self, batch: Batch) -> Tagging:
        """Tag every word, however long its sentence. No sentence has a say in another's tags."""

    def save(self, folder: Path) -> None: ...
