"""A language is a file in configs/languages."""

from functools import cache
from importlib.resources import files

from morphray.models.base.errors import MorphrayError
from morphray.models.base.settings import Settings
from morphray.pipeline.segmenter.config import SegmenterConfig

_FOLDER = files("morphray.configs") / "languages"


class Language(Settings):
    name: str
    common_words: frozenset[str] = frozenset()
    """Lower-case words so frequent that a long text with hardly any of them is in another language."""
    segmenter: SegmenterConfig


def language_codes() -> list[str]:
    return sorted(file.name.removesuffix(".yaml") for file in _FOLDER.iterdir())


@cache
def load_language(code: str) -> Language:
    if code not in language_codes():
        raise MorphrayError(f"unknown language {code!r}: choose one of {', '.join(language_codes())}")
    return Language.from_yaml((_FOLDER / f"{code}.yaml").read_bytes(), f"configs/languages/{code}.yaml")
