"""What the segmenter needs to know of a language."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from morphray.models.base.settings import Settings

Words = Annotated[frozenset[str], BeforeValidator(lambda v: v.split() if isinstance(v, str) else v)]
"""Written as one spaced string, in which YAML cannot take `no` or `on` for a boolean."""


class SegmenterConfig(Settings):
    """Abbreviations are listed without their last stop."""

    tokens: tuple[str, ...] = ()
    """Regular expressions for whole tokens, tried before the general rules."""
    infixes: tuple[str, ...] = ()
    """Regular expressions for what may stand between the letters of one word, as a hyphen does."""
    contractions: dict[str, tuple[str, str]] = Field(default_factory=dict)

    openers: Words = frozenset()
    """Function words, whose capital shows that a sentence starts."""
    abbreviations: Words = frozenset()
    """End a sentence only before an opener, as do initials and the likes of `e.m.a.`, listed or not."""
    abbreviation_endings: Words = frozenset()
    """Make an abbreviation of any longer word."""
    leading_abbreviations: Words = frozenset()
    """Never end a sentence."""
    closing_abbreviations: Words = frozenset()
    """End a sentence before any capital."""
    number_abbreviations: Words = frozenset()
    """Ordinary words, except before a number."""
    split_final_stop: bool = False
    """Whether an abbreviation that ends a sentence gives up its stop."""

    before_ordinals: Words = frozenset()
    """After these, a number with a stop is an ordinal even before a capital."""
    after_ordinals: Words = frozenset()
    """Before these, likewise."""

    scorer: str | None = None
    """A file in configs/boundaries, whose weights decide the doubtful sentence boundaries."""
