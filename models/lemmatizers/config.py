"""The settings of the default lemmatizer."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from morphray.models.base.settings import Settings
from morphray.models.lemmatizers.guessers.config import AnyGuesserConfig, Reranking


class GuessingConfig(Settings):
    guesser: AnyGuesserConfig
    reranking: Reranking = Reranking()
    alone: bool = False
    """It gives every word's lemma. Capitals, marks and particles are still added as usual."""
    below: Annotated[float, Field(gt=0, le=1)] = 0.8
    """Otherwise it is asked about a new form whose likeliest lemma has less than this probability."""
    weight: PositiveFloat = 1
    """How much its log probabilities then count."""


class CascadeConfig(Settings):
    kind: Literal["cascade"] = "cascade"
    marks: str = Field(default="", pattern=r"^[[:punct:]]*$")
    """The characters with which the treebank's lemmas mark the parts of a word: `raud_tee_jaam`."""
    linking: bool = False
    """Whether marks replace linking letters, which plain lemmas keep: `leven_stijl`, `levensstijl`."""
    infixes: dict[Annotated[str, Field(min_length=1)], str] = Field(default_factory=dict)
    """What inflection puts before a stem, as in `afgelopen`, and what is left without it; the first that a
    form holds is tried."""
    separable: tuple[str, ...] = ()
    """The UPOS whose lemmas include a particle even where it stands apart: `liep ... af`, `af_lopen`."""
    doubted: tuple[str, ...] = ()
    """The UPOS whose lemmas in training are less to be trusted than the analyser's."""
    guessing: GuessingConfig | None = None
