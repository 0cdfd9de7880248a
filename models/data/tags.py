"""Morphological tags."""

from typing import NamedTuple


class Tag(NamedTuple):
    """Three CoNLL-U columns; `_` stands for no value."""

    upos: str
    xpos: str
    feats: str


def parse_feats(feats: str) -> dict[str, str]:
    return {} if feats == "_" else dict(pair.partition("=")[::2] for pair in feats.split("|"))


def format_feats(feats: dict[str, str]) -> str:
    """Write features in the order that CoNLL-U prescribes."""
    return "|".join(f"{name}={feats[name]}" for name in sorted(feats, key=str.lower)) or "_"
