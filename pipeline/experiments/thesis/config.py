"""The YAML that says which lemmatizers to compare, and what the thesis found."""

from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from morphray.models.base.errors import MorphrayError
from morphray.models.base.packaged import by_name, load_config
from morphray.models.base.settings import Settings
from morphray.models.lemmatizers.config import AnyGuesserConfig, Reranking, Seq2SeqConfig


class ThesisRow(Settings):
    guesser: AnyGuesserConfig
    """Its settings, or the name of a file in configs/guessers."""
    changes: dict[str, Any] = Field(default_factory=dict)
    """Settings that replace the guesser's and the preset's."""
    reranking: Reranking = Reranking()
    published: dict[str, float] = Field(default_factory=dict)
    """By language: the accuracy, with `-other` that out of domain, with `-ambiguous` Table 3's errors."""

    @field_validator("guesser", mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        return by_name("guessers", value)


class ThesisProtocol(Settings):
    rows: dict[str, ThesisRow]
    compared: tuple[str, ...]
    """The rows whose shared errors are listed."""
    presets: dict[str, dict[str, Any]]
    """Settings that replace those of every seq2seq."""
    closed: tuple[str, ...]
    """The UPOS that are left out."""
    n_jackknife_folds: int = Field(5, ge=2)
    n_folds: int = Field(10, ge=2)

    @model_validator(mode="after")
    def _has_its_rows(self) -> Self:
        if missing := set(self.compared) - self.rows.keys():
            raise ValueError(f"`rows` lacks {', '.join(sorted(missing))}")
        return self

    @classmethod
    def load(cls, name_or_url: str) -> Self:
        return load_config(cls, "protocols", name_or_url)

    def guesser(self, name: str, preset: str) -> AnyGuesserConfig:
        if preset not in self.presets:
            raise MorphrayError(f"there is no preset {preset}: choose from {', '.join(self.presets)}")
        row = self.rows[name]
        preferred = self.presets[preset] if isinstance(row.guesser, Seq2SeqConfig) else {}
        return row.guesser.check(row.guesser.model_dump() | preferred | row.changes, f"the row {name}")
