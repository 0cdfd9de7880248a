"""The settings of the default lemmatizer."""

from typing import Annotated, Literal

from pydantic import Field

from morphray.models.settings import Settings


class CascadeConfig(Settings):
    kind: Literal["cascade"] = "cascade"
    marks: str = Field(default="", pattern=r"^[[:punct:]]*$")
    """The characters with which the treebank's lemmas mark the parts of a word: `raud_tee_jaam`."""
    linking: bool = False
    """Whether marked lemmas leave out linking letters, which plain ones keep: `leven_stijl`, `levensstijl`."""
    infixes: tuple[Annotated[str, Field(min_length=1)], ...] = ()
    """What inflection puts before a stem, also inside a word: the `ge` of `afgelopen`."""
    separable: tuple[str, ...] = ()
    """The UPOS whose lemmas include a particle even where it stands apart: `liep ... af`, `af_lopen`."""
