"""What a record of any text format is parsed into."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Token = tuple[str, int, int]


class Document(NamedTuple):
    text: str
    id: Any
    """As the input has it; None if it has none."""
    fields: dict[str, Any]
    """The other columns, by their names in the input."""
    tokens: list[list[Token]] | None = None


def look_up(fields: Mapping[str, Any], name: str) -> Any:
    """The value of a key, which may itself hold dots, or at a dotted path; None if there is none."""
    if name in fields:
        return fields[name]
    for key, value in fields.items() if "." in name else ():
        if name.startswith(f"{key}.") and isinstance(value, dict):
            return look_up(value, name[len(key) + 1 :])
    return None
