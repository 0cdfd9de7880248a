"""The settings of the default lemmatizer."""

from typing import Literal

from morphray.models.settings import Settings


class CascadeConfig(Settings):
    kind: Literal["cascade"] = "cascade"
    marks: str = ""
    """The characters with which the treebank's lemmas mark the parts of a word: `raud_tee_jaam`."""
