"""Configs that ship in a folder of configs/ and that a user may also write."""

from importlib.resources import files
from typing import TypeVar

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import open_text
from morphray.models.base.settings import Settings

S = TypeVar("S", bound=Settings)


def load_config(kind: type[S], folder: str, name_or_url: str) -> S:
    """One of the folder's configs by its name, or any by its path or URL."""
    shipped = (files("morphray.configs") / folder).iterdir()
    packaged = {file.name.removesuffix(".yaml"): file for file in shipped}
    try:
        with open_text(str(packaged.get(name_or_url, name_or_url))) as file:
            content = file.read()
    except MorphrayError as error:
        raise MorphrayError(f"{error}; give a YAML file or one of {', '.join(sorted(packaged))}") from None
    return kind.from_yaml(content.encode(), name_or_url)
