"""A recipe: the YAML that says what model to make of some files."""

from importlib.resources import files
from typing import Any, Self

import yaml
from pydantic import NonNegativeInt, PositiveInt, field_validator, model_validator

from morphray.models.base.packaged import load_config
from morphray.models.base.settings import Settings
from morphray.models.config import AnalyserKind
from morphray.models.lemmatizers.config import CascadeConfig
from morphray.models.taggers.config import AnyTaggerConfig, TaggerConfig
from morphray.models.training.config import FileRule, Schedule
from morphray.pipeline.languages import load_language
from morphray.pipeline.training.rewriting import Rewrite

_CONFIGS = files("morphray.configs")


class Teacher(Settings):
    tagger: TaggerConfig
    schedule: Schedule
    n_words: PositiveInt
    """How much of the unlabelled text it labels."""
    rewrites: tuple[Rewrite, ...] = ()
    """Changes to that text before it is labelled."""
    student_epochs: PositiveInt = 6
    gold_repeat: PositiveInt = 2
    """How much more often than the model-labelled text the student sees the training files."""


class Recipe(Settings):
    lang: str
    analyser: AnalyserKind = "none"
    files: tuple[FileRule, ...] = ()
    tagger: AnyTaggerConfig = TaggerConfig()
    schedule: Schedule = Schedule()
    lemmatizer: CascadeConfig = CascadeConfig()
    """Its settings, or the name of a file in configs/lemmatizers. So too its guesser, in configs/guessers."""
    teacher: Teacher | None = None
    """Used when there is unlabelled text."""
    stored_analyses: NonNegativeInt = 0
    """With `analyser: vabamorf`, how many of the unlabelled text's commonest forms are analysed ahead."""

    @field_validator("lemmatizer", mode="before")
    @classmethod
    def _by_name(cls, value: Any) -> Any:
        value = by_name("lemmatizers", value)
        if isinstance(value, dict) and isinstance(guessing := value.get("guessing"), dict):
            return value | {"guessing": guessing | {"guesser": by_name("guessers", guessing.get("guesser"))}}
        return value

    @model_validator(mode="after")
    def _has_analyses(self) -> Self:
        if self.tagger.kind == "paper" and (analyses := self.tagger.analyses) != "none":
            if self.analyser == "none":
                raise ValueError(f"`analyses: {analyses}` needs an `analyser`")
            if analyses.endswith("cat") and self.analyser != "lexicon" and not self.tagger.categories:
                raise ValueError(f"`analyses: {analyses}` needs `categories: vabamorf`")
        if self.stored_analyses and self.analyser != "vabamorf":
            raise ValueError("`stored_analyses` needs `analyser: vabamorf`")
        return self

    @classmethod
    def load(cls, name_or_url: str) -> Self:
        """One of the recipes in configs/models by its name, or any by its path or URL."""
        recipe = load_config(cls, "models", name_or_url)
        load_language(recipe.lang)
        return recipe


def by_name(folder: str, value: Any) -> Any:
    """The settings in the packaged file of this name; or the value itself, if it is no name."""
    if not isinstance(value, str):
        return value
    if not (file := _CONFIGS / folder / f"{value}.yaml").is_file():
        raise ValueError(f"configs/{folder} has no {value}.yaml")
    return yaml.safe_load(file.read_bytes())
