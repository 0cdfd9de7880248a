"""What the scorer knows of the tokens around a doubtful place, and how that becomes features.

A feature template is a string such as `shape[before] casing[head]`: some attributes, each of the token at a
named position. Templates, attributes and flags are all hashed by their names, so their order means nothing.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints, Mask
from morphray.models.base.hashing import HashedStrings, Hashes, paired
from morphray.pipeline.segmenter import kinds as k
from morphray.pipeline.segmenter.context import TokenArrays

WEIGHT_BITS = 17
STEM = 5
"""In bytes, as are the lengths of endings."""

CAPITAL_SHARES = (0.005, 0.05, 0.3, 0.6, 0.9, 0.99)
"""A casing level is 1, plus 2 for each of these that the share of capitals reaches, plus 1 if frequent."""

Statistic = Literal["casing", "stem_casing", "abbreviation", "truncation"]

_SHAPE_FLAGS = """
    LOWER CAPITAL UPPER DIGIT ADDRESS STOP EXCLAMATION ELLIPSIS PAUSE COMMA COLON DASH BULLET SMILEY
    QUOTE NUMBER SMALL_NUMBER LEFT_BRACKET RIGHT_BRACKET INITIAL CLOSING
""".split()  # noqa: SIM905


def _seed(name: str) -> Hashes:
    return np.array([zlib.crc32(name.encode())], np.uint64)


def _mixed(left: Hashes, right: Ints) -> Hashes:
    """A hash of both, each of whose top bits depends on all of theirs."""
    both = paired(left, right)
    return paired(both ^ both >> np.uint64(29), np.zeros(1, np.uint64))


_SHAPE_BITS = np.array([getattr(k, name) for name in _SHAPE_FLAGS])
_SHAPE_SEEDS = np.concatenate([_seed(name) for name in _SHAPE_FLAGS])


def shapes(kinds: Ints) -> Hashes:
    """The flags that tell a token's shape, as one number."""
    distinct, ids = np.unique(kinds, return_inverse=True)
    summed: Hashes = ((distinct[:, None] & _SHAPE_BITS != 0) * _SHAPE_SEEDS).sum(1)[ids]
    return summed


def hashed(forms: pa.StringArray) -> HashedStrings:
    return HashedStrings(pc.utf8_lower(forms))


def hashed_last_parts(forms: pa.StringArray) -> HashedStrings:
    """What follows the last hyphen, which alone tells whether `Steuer-Nr` is an abbreviation."""
    return hashed(pc.replace_substring_regex(forms, r"^.*-([^-\d]{2,})$", r"\1"))


@dataclass(frozen=True)
class WordStatistics:
    """What raw text says about words, as levels from 1 to 15. A word that it says nothing about has level 0.

    casing        how often the word has a capital inside a sentence, and whether it is frequent
    stem_casing   the same for all words that begin with these bytes
    abbreviation  1 for a learned abbreviation in lower case, 2 for one with a capital, 3 for both
    truncation    for a string that is no word itself, how frequent the words are that it begins
    """

    entries: NDArray[np.uint32] = field(default_factory=lambda: np.zeros(0, np.uint32))
    """Sorted. Each is 28 bits of a hash of statistic and word, and four bits of level."""

    @classmethod
    def of(cls, levels: Mapping[Statistic, tuple[Hashes, Ints]]) -> Self:
        entries = [_keys(name, words) | values.astype(np.uint32) for name, (words, values) in levels.items()]
        return cls(np.unique(np.concatenate(entries)))

    def __call__(self, statistic: Statistic, words: Hashes) -> Ints:
        if not len(self.entries):
            return np.zeros(len(words), np.uint32)
        keys = _keys(statistic, words)
        levels: Ints = self.entries.take(np.searchsorted(self.entries, keys), mode="clip") ^ keys
        return np.where(levels < 16, levels, 0)

    def rarely_capital(self, words: Hashes) -> Mask:
        """Whether a capital on these words shows that a sentence starts."""
        return np.isin(self("casing", words), (1, 2))

    def always_capital(self, words: Hashes) -> Mask:
        return self("casing", words) > 2 * len(CAPITAL_SHARES)

    def frequent(self, words: Hashes) -> Mask:
        levels = self("casing", words)
        frequent: Mask = (levels > 0) & (levels % 2 == 0)
        return frequent

    def to_tensors(self) -> dict[str, NDArray[np.unsignedinteger]]:
        """Half the size: the entries' low halves, and how many entries have each high half."""
        counts = np.bincount(self.entries >> 16, minlength=2**16).astype(np.uint8)
        return {"statistics.counts": counts, "statistics.entries": self.entries.astype(np.uint16)}

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, NDArray[np.integer]]) -> Self:
        high = np.repeat(np.arange(2**16, dtype=np.uint32) << 16, tensors["statistics.counts"])
        return cls((high | tensors["statistics.entries"]).astype(np.uint32))


def _keys(statistic: Statistic, words: Hashes) -> NDArray[np.uint32]:
    return (_mixed(_seed(statistic), words) >> np.uint64(36) << np.uint64(4)).astype(np.uint32)


class _Forms:
    """Some distinct forms, whose attributes templates can name."""

    def __init__(self, text: HashedStrings, kinds: Ints, statistics: WordStatistics) -> None:
        self.text, self.kinds, self.statistics = text, kinds, statistics

    @cached_property
    def casing(self) -> Ints:
        own = self.statistics("casing", self.text.hashes)
        unknown = np.flatnonzero(own == 0)
        own[unknown] = 16 + self.statistics("stem_casing", self.text.beginnings(STEM)[unknown])
        return own

    @cached_property
    def last_word(self) -> Ints:
        """The length of the longest frequent word that each form ends in, as a compound does."""
        lengths = range(3, 8)
        ending = np.stack([self.statistics.frequent(self.text.endings(length)) for length in lengths], 1)
        longest: Ints = (ending * (self.text.lengths[:, None] > lengths) * lengths).max(1)
        return longest


_ATTRIBUTES: dict[str, Callable[[_Forms], Ints]] = {
    "word": lambda forms: forms.text.hashes,
    "shape": lambda forms: shapes(forms.kinds),
    "casing": lambda forms: forms.casing,
    "truncation": lambda forms: forms.statistics("truncation", forms.text.hashes),
    "last_word": lambda forms: forms.last_word,
    "length": lambda forms: np.minimum(forms.text.lengths, 10),
    "last1": lambda forms: forms.text.endings(1),
    "last2": lambda forms: forms.text.endings(2),
    "last3": lambda forms: forms.text.endings(3),
    "last4": lambda forms: forms.text.endings(4),
}


class FeatureWindow:
    """The tokens around some places. A position outside its place's line has no attributes."""

    def __init__(
        self,
        context: TokenArrays,
        statistics: WordStatistics,
        at: Ints,
        positions: Mapping[str, Ints],
        values: Mapping[str, NDArray[np.integer | np.bool_]],
        read: Callable[[pa.StringArray], HashedStrings] = hashed,
    ) -> None:
        """`values` are further attributes, of the places themselves."""
        window = np.stack(list(positions.values()))  # [positions, places], into tokens
        lines = context.lines(at)
        present = (context.line_starts[lines - 1] <= window) & (window < context.line_starts[lines])
        window = np.where(present, window, at)
        used, firsts, ids = np.unique(context.tokens.ids[window], return_index=True, return_inverse=True)
        self._forms = _Forms(
            read(context.skeletons.take(used)), context.kinds[window.ravel()[firsts]], statistics
        )
        self._ids = dict(zip(positions, np.where(present, ids, -1), strict=True))
        self._of_forms: dict[str, Hashes] = {}
        self._values = {name: value.astype(np.uint64) for name, value in values.items()}
        self._n_places = len(at)

    def slots(self, templates: Iterable[str]) -> Iterator[Ints]:
        """For each template, where its weight lies at each place."""
        for template in templates:
            mixed = np.broadcast_to(_seed(template), self._n_places)
            for name in template.split():
                mixed = _mixed(mixed, self[name])
            yield (mixed >> np.uint64(64 - WEIGHT_BITS)).astype(np.intp)

    def __getitem__(self, name: str) -> Hashes:
        if name not in self._values:
            attribute, _, position = name.removesuffix("]").partition("[")
            if attribute not in self._of_forms:
                values = _ATTRIBUTES[attribute](self._forms).astype(np.uint64)
                self._of_forms[attribute] = np.append(values, ~np.uint64(0))
            self._values[name] = self._of_forms[attribute][self._ids[position]]
        return self._values[name]
