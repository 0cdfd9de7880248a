"""Tags that are lists of attributes (`S com sg gen`), turned into categories and values."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BeforeValidator

from morphray.models.base.packaged import by_name
from morphray.models.data.tags import parse_feats


def load_categories(name_or_table: Any) -> dict[str, str]:
    table: dict[str, str] = by_name("categories", name_or_table)
    return table


Categories = Annotated[dict[str, str], BeforeValidator(load_categories)]
"""Each attribute's features, as in `sg: Number=Sing`. The key `V:n` goes before `n` in a tag of `V`.

In a config, this is the table or the name of a file in configs/categories.
"""


def categorise(
    pos: str, attributes: Iterable[str], table: Categories
) -> tuple[dict[str, set[str]], list[str]]:
    """The values of each category, and the attributes that the table lacks."""
    values: dict[str, set[str]] = defaultdict(set)
    unknown = []
    for attribute in attributes:
        feats = table.get(f"{pos}:{attribute}", table.get(attribute))
        if feats is None:
            unknown.append(attribute)
        else:
            for category, value in parse_feats(feats).items():
                values[category].add(value)
    return values, unknown
