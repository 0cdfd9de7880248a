"""What a model folder says about itself, in its config.json."""

import json
from pathlib import Path
from typing import Literal, Self

from morphray.models.base.errors import MorphrayError
from morphray.models.base.settings import Settings
from morphray.models.lemmatizers.config import CascadeConfig
from morphray.models.taggers.config import AnyTaggerConfig

FORMAT_VERSION = 1
CONFIG_FILE = "config.json"
LEXICON_FILE = "lexicon.marisa"
ANALYSES_FILE = "analyses.parquet"
SHORTLIST_FILE = "shortlist.safetensors"
OPTIONAL_FILES = (ANALYSES_FILE, SHORTLIST_FILE)
"""These are used wherever they are found."""
SEEN_FILE = "seen.marisa"
"""The forms of the gold training data."""
CARD_FILE = "README.md"

AnalyserKind = Literal["none", "vabamorf", "vabamorf-disambiguated", "lexicon"]


class ModelConfig(Settings):
    format_version: int = FORMAT_VERSION
    lang: str
    analyser: AnalyserKind
    tagger: AnyTaggerConfig
    lemmatizer: CascadeConfig

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / CONFIG_FILE
        try:
            values = json.loads(path.read_bytes())
            version = values["format_version"]
        except (OSError, ValueError, KeyError, TypeError):
            raise MorphrayError(f"{folder} is not a morphray model: it lacks a valid {CONFIG_FILE}") from None
        if version != FORMAT_VERSION:
            raise MorphrayError(
                f"{folder} has model format {version}, not {FORMAT_VERSION}: upgrade morphray to read it"
            )
        return cls.check(values, str(path))

    def save(self, folder: Path) -> None:
        (folder / CONFIG_FILE).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")
