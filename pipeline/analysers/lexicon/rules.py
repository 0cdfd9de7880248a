"""A lexicon's rules: a file in configs/lexicons, stored in the lexicon when that is built."""

from collections.abc import Mapping
from importlib.resources import files
from re import Pattern

from pydantic import PositiveInt

from morphray.models.base.errors import MorphrayError
from morphray.models.base.settings import Settings

_FOLDER = files("morphray.configs") / "lexicons"

Edit = tuple[Pattern[str], str]
"""A regular expression and what replaces it."""


class Shape(Settings):
    """Words that their shape alone analyses."""

    form: Pattern[str]
    lemma: str
    """What replaces the part of the form that matched."""
    tags: str


class Nominalisation(Settings):
    """Nouns made by capitalising a word of another class."""

    tags: Edit
    """Only tags that match are taken."""
    lemma: Edit
    """Applied to the form."""


class Compounds(Settings):
    heads: Pattern[str]
    """The tags that a head may have."""
    heads_after_hyphen: Pattern[str]
    links: tuple[tuple[str, str], ...] = ()
    """What a modifier may end in, and what the listed word has there instead."""
    shortest_part: PositiveInt = 3
    shortest_lone_head: PositiveInt = 4
    """For a head whose modifier is not a listed word."""


class Prefixes(Settings):
    """Particles that are written together with a verb."""

    particles: tuple[str, ...]
    heads: Pattern[str]
    infixes: Mapping[str, Edit] = {}
    """What may stand between particle and verb, and the edit of the tags that it may stand before."""


class Rules(Settings):
    tag_edits: tuple[Edit, ...] = ()
    """Applied in order to each tag of the table. A tag that ends up empty is dropped."""
    junk: tuple[Pattern[str], ...] = ()
    """A row is dropped if one of these matches at the start of its form, lemma and tags, joined by tabs."""
    citation_form: Pattern[str] | None = None
    """Tags of a form that is its own lemma, for tables that file `Clubhaus` under `Klubhaus`."""
    additions: Mapping[str, tuple[str, ...]] = {}
    """Tags, and uninflected words that the table lacks."""
    lower_cased: Pattern[str] | None = None
    """The tags with which a capitalised word is also offered for its lower-case form."""
    respellings: tuple[Edit, ...] = ()
    """Each is tried alone on a form that is not listed."""
    shapes: tuple[Shape, ...] = ()
    nominalisations: tuple[Nominalisation, ...] = ()
    analogies: tuple[tuple[Pattern[str], str], ...] = ()
    """A suffix with its endings, and the lower-case stem of a listed word that has it."""
    compounds: Compounds | None = None
    prefixes: Prefixes | None = None


def load_rules(code: str) -> Rules:
    codes = sorted(file.name.removesuffix(".yaml") for file in _FOLDER.iterdir())
    if code not in codes:
        raise MorphrayError(
            f"no lexicon rules for {code!r}: add configs/lexicons/{code}.yaml, or choose {', '.join(codes)}"
        )
    return Rules.from_yaml((_FOLDER / f"{code}.yaml").read_bytes(), f"configs/lexicons/{code}.yaml")
