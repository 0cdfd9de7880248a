"""The base of every config."""

from typing import Any, Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from morphray.models.base.errors import MorphrayError


class Settings(BaseModel):
    """An immutable config that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def check(cls, values: Any, source: str) -> Self:
        """Validate values that came from `source`, and report their faults in one line."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc'])) or 'top level'}: {e['msg']}" for e in error.errors())
            raise MorphrayError(f"{source}: {'; '.join(faults)}") from None

    @classmethod
    def from_yaml(cls, content: bytes, source: str) -> Self:
        try:
            values = yaml.load(content, yaml.CSafeLoader)
        except yaml.YAMLError as error:
            raise MorphrayError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None
        return cls.check(values, source)
