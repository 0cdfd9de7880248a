"""Which of the paper's taggers to make. The default sizes are the paper's."""

import hashlib
from typing import Annotated, Literal, Self

from pydantic import Field, InstanceOf, PositiveFloat, PositiveInt

from morphray.models.base.settings import Settings
from morphray.models.data.categories import Categories
from morphray.models.taggers.paper.vectors import WordVectors


class PaperConfig(Settings):
    kind: Literal["paper"] = "paper"
    decoder: Literal["mc", "seq"] = "mc"
    analyses: Literal["none", "emb-tag", "emb-cat", "atn-tag", "atn-cat"] = "none"
    """Summed into the encoder's input or attended to by the decoder; as whole tags or as category values."""
    categories: Categories = Field(default_factory=dict)
    """How the analyser's tags fall into categories. What it does not list goes into one, `Other`."""
    word_width: PositiveInt = 300
    character_width: PositiveInt = 100
    character_std: PositiveFloat | None = None
    """The size at which character embeddings start. Xavier's is far below 1, and slows the first epochs."""
    spelling_width: PositiveInt = 150
    """Each direction of the LSTM over a word's characters."""
    hidden_width: PositiveInt = 400
    """Each direction of the LSTM over a sentence's words."""
    analysis_width: PositiveInt = 50
    category_width: PositiveInt = 10
    """What each category adds to the input in `emb-cat`. The other three use `analysis_width`."""
    value_width: PositiveInt = 150
    """The embedding of the value that `seq` emitted last."""
    decoder_width: PositiveInt = 800
    """The LSTM of `seq`."""
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.5
    vectors: InstanceOf[WordVectors] | None = Field(None, exclude=True)
    """What the word embeddings start from. They come from `--vectors`, and are not stored."""

    @property
    def relative_cost(self) -> int:
        return 10

    def check_analyser(self, analyser: str) -> None:
        if self.analyses != "none" and analyser == "none":
            raise ValueError(f"`analyses: {self.analyses}` needs an `analyser`")
        if self.analyses.endswith("cat") and analyser != "lexicon" and not self.categories:
            raise ValueError(f"`analyses: {self.analyses}` needs `categories: vabamorf`")

    def with_vectors(self, url: str) -> Self:
        return self.model_copy(update={"vectors": WordVectors.read(url, self.word_width)})

    def fingerprint(self) -> bytes:
        vectors = repr(self.vectors.words).encode() + self.vectors.values.tobytes() if self.vectors else b""
        return hashlib.sha256(self.model_dump_json().encode() + vectors).digest()
