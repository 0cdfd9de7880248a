"""What a model asks of its tagger."""

from pathlib import Path
from typing import Protocol

from morphray.models.batch import Batch
from morphray.models.tags import Tagging


class Tagger(Protocol):
    def tag(self, batch: Batch) -> Tagging:
        """Tag every word, however long its sentence. No sentence has a say in another's tags."""

    def save(self, folder: Path) -> None: ...
