"""Configs that ship in a folder of configs/ and that a user may also write."""

from importlib.resources import files
from typing import TypeVar

import fsspec

from morphray.models.errors import MorphrayError
from morphray.models.settings import Settings

S = TypeVar("S", bound=Settings)


def load_config(kind: type[S], folder: str, name_or_url: str) -> S:
    """One of the folder's configs by its name, or any by its path or URL."""
    shipped = (files("morphray.configs") / folder).iterdir()
    packaged = {file.name.removesuffix(".yaml"): file for file in shipped}
    try:
        with fsspec.open(str(packaged.get(name_or_url, name_or_url)), expand=False) as file:
            return kind.from_yaml(file.read(), name_or_url)
    except OSError:
        names = ", ".join(sorted(packaged))
        raise MorphrayError(f"cannot read {name_or_url}: give a YAML file or one of {names}") from None
