"""What the tagger sees of a type: bags of features, in groups that are embedded apart."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np
import regex

from morphray.models.base.arrays import Bytes, Ints, Utf8, bounds_of, ranges, read_only
from morphray.models.base.compiled import compiled_in_place, helper
from morphray.models.base.hashing import Hashes, HashIndex, hash_of, hashes, paired
from morphray.models.base.strings import are_equal, from_list, gather, to_arrow
from morphray.models.data import batch as layout
from morphray.models.data.batch import Batch, WordTypes

_N_SUFFIXES, _N_PREFIXES = 5, 3
_TAG_TEMPLATES = ["tags", "tag", "category"]
_TEMPLATES = [
    "word",
    *(f"suffix{n + 1}" for n in range(_N_SUFFIXES)),
    *(f"prefix{n + 1}" for n in range(_N_PREFIXES)),
    "shape",
    "lemma",
    *_TAG_TEMPLATES,
]
_WORD, _SUFFIX, _PREFIX, _SHAPE, _LEMMA = map(
    _TEMPLATES.index, ["word", "suffix1", "prefix1", "shape", "lemma"]
)
_GROUPS = np.array([0, *[1] * _N_SUFFIXES, *[2] * _N_PREFIXES, 2, 3])  # [templates], but for those of tags
_TAG_GROUP = 4
_PART_MARK = ord("_")
_MIN_COUNT = 2
_SHAPE_RULES = [
    (regex.compile(r"[\p{Ll}\p{Lo}\pM]+"), "a"),
    (regex.compile(r"\p{Lu}"), "A"),
    (regex.compile("AA+"), "AA"),
    (regex.compile(r"\pN"), "0"),
    (regex.compile(r"\p{So}+"), "☺"),
]


class _FeatureSpans(NamedTuple):
    """The features of some types' forms and lemmas, as spans of one text."""

    text: Bytes
    keys: Hashes  # [features]: of a string and its template
    starts: Ints  # [features]
    ends: Ints  # [features]
    templates: Ints  # [features]
    bags: Ints  # [features]: the type's place times _TAG_GROUP, plus the group

    @classmethod
    def of(cls, types: WordTypes, rows: Ints) -> Self:
        forms = types.forms_of(rows)
        lower = [form.replace("İ", "i").replace("Σ", "σ").lower() for form in forms]  # letter by letter
        own, fields = from_list([*lower, *map(_shape, forms)]), types.utf8
        text = read_only(np.concatenate([fields.data, own.data]))
        spans = np.empty((5, _LEMMA * len(rows) + 2 * int(types.analysis_bounds[-1])), np.int64)
        both = Utf8(text, fields.bounds), Utf8(text, own.bounds + len(fields.data))
        n = _list_spans(*both, types.bounds[rows], types.bounds[rows + 1], spans)
        return cls(text, spans[0, :n].view(np.uint64), *spans[1:, :n])


@compiled_in_place
def _list_spans(fields: Utf8, own: Utf8, firsts: Ints, ends: Ints, spans: Ints) -> int:
    """`own` has the types' forms in lower case, and then their shapes. Returns the number of spans."""
    text, n = own.data, 0
    for row in range(len(firsts)):
        start, end = own.bounds[row], own.bounds[row + 1]
        n = _add_span(spans, n, text, start, end, _WORD, row)
        at = np.int64(end)
        for length in range(_N_SUFFIXES):
            at = max(at - 1, start)
            while at > start and text[at] & 0xC0 == 0x80:
                at -= 1
            n = _add_span(spans, n, text, at, end, _SUFFIX + length, row)
        at = np.int64(start)
        for length in range(_N_PREFIXES):
            at = min(at + 1, end)
            while at < end and text[at] & 0xC0 == 0x80:
                at += 1
            n = _add_span(spans, n, text, start, at, _PREFIX + length, row)
        shape = len(firsts) + row
        first_lemma = n = _add_span(spans, n, text, own.bounds[shape], own.bounds[shape + 1], _SHAPE, row)
        for analysis in range(firsts[row] + 1, ends[row], layout.N_FIELDS):
            for field in (analysis + layout.LEMMA, analysis + layout.ROOT):
                start, end = fields.bounds[field], fields.bounds[field + 1]
                for i in range(start, end if field == analysis + layout.ROOT else start):  # its last part
                    start = i + 1 if text[i] == _PART_MARK else start
                is_new = True
                for other in range(first_lemma, n):
                    is_new &= not are_equal(text[start:end], text[spans[1, other] : spans[2, other]])
                n = _add_span(spans, n, text, start, end, _LEMMA, row) if is_new else n
    return n


@helper
def _add_span(spans: Ints, n: int, text: Bytes, start: Any, end: Any, template: int, row: int) -> int:
    spans[0, n], spans[1, n], spans[2, n] = paired(hash_of(text[start:end]), template), start, end
    spans[3, n], spans[4, n] = template, _TAG_GROUP * row + _GROUPS[template]
    return n + 1


def _tag_features(tags: str) -> list[tuple[str, str]]:
    """The templates and strings for a type's analyser tags."""
    categories = [("category", category) for category in set(tags.replace(":", " ").split(" "))]
    return [("tags", tags), *(("tag", tag) for tag in set(tags.split(" "))), *categories]


@dataclass(frozen=True)
class FeatureBags:
    """A type has a bag of features for each group. Types that have the same features may share a bag."""

    features: Ints
    bounds: Ints  # [bags + 1], into features
    of_types: Ints  # [types, groups], into the bags

    def take(self, bags: Ints) -> tuple[Ints, Ints]:
        """The features of some bags, end to end, and the size of each."""
        sizes = self.bounds[bags + 1] - self.bounds[bags]
        return self.features[ranges(self.bounds[bags], sizes)], sizes


class FeatureVocabulary:
    """The features that have an embedding, numbered template by template."""

    N_GROUPS = 5

    def __init__(self, known: dict[str, list[str]]) -> None:
        self.known = known
        strings = [paired(hashes(known[name]), np.array([_TEMPLATES.index(name)])) for name in known]
        self._index = HashIndex.of(np.concatenate(strings))
        firsts = dict(zip(known, bounds_of(list(map(len, known.values()))).tolist(), strict=False))
        self._tag_numbers = {
            (name, string): number
            for name in _TAG_TEMPLATES
            for string, number in zip(known[name], count(firsts[name]))
        }
        # Tens of thousands of types have only a few thousand sets of tags between them.
        self._tag_bag = lru_cache(1 << 14)(self._number_tags)

    def __len__(self) -> int:
        return sum(map(len, self.known.values()))

    @classmethod
    def of(cls, batch: Batch, limit: int) -> Self:
        """The batch's most frequent features."""
        rows, uses = np.arange(len(batch.types)), np.bincount(batch.words, minlength=len(batch.types))
        spans = _FeatureSpans.of(batch.types, rows)
        _, firsts, inverse = np.unique(spans.keys, return_index=True, return_inverse=True)
        names = [_TEMPLATES[template] for template in spans.templates[firsts].tolist()]
        strings = to_arrow(gather(spans.text, spans.starts[firsts], spans.ends[firsts])).to_pylist()
        totals = np.bincount(inverse, uses[spans.bags // _TAG_GROUP]).astype(int).tolist()
        counts = Counter(dict(zip(zip(names, strings, strict=True), totals, strict=True)))
        sets, of_types = _tag_sets(batch.types, rows)
        for tags, n_uses in zip(sets, np.bincount(of_types, uses).astype(int).tolist(), strict=True):
            counts.update(dict.fromkeys(_tag_features(tags), n_uses))
        ranked = sorted(counts.values(), reverse=True)
        floor = max(_MIN_COUNT, ranked[limit] + 1 if len(ranked) > limit else 0)
        known: dict[str, list[str]] = {name: [] for name in _TEMPLATES}
        for name, string in sorted(feature for feature, n_uses in counts.items() if n_uses >= floor):
            known[name].append(string)
        return cls(known)

    def bags(self, types: WordTypes, rows: Ints | None = None) -> FeatureBags:
        """The known features of the types, or of some. Those with the same tags share that bag."""
        rows = np.arange(len(types)) if rows is None else rows
        spans, n_own = _FeatureSpans.of(types, rows), _TAG_GROUP * len(rows)
        places, found = self._index.join(spans.keys)
        pairs = np.sort(spans.bags[places] << 32 | found["row"])
        sets, of_types = _tag_sets(types, rows)
        shared = list(map(self._tag_bag, sets))
        sizes = np.bincount(pairs >> 32, minlength=n_own + len(sets))
        sizes[n_own:] = list(map(len, shared))
        return FeatureBags(
            np.concatenate([pairs & 0xFFFFFFFF, *shared]),
            bounds_of(sizes),
            np.concatenate([np.arange(n_own).reshape(-1, _TAG_GROUP), n_own + of_types[:, None]], axis=1),
        )

    def _number_tags(self, tags: str) -> Ints:
        known = self._tag_numbers
        return np.array(
            sorted(known[feature] for feature in _tag_features(tags) if feature in known), np.int64
        )


def _tag_sets(types: WordTypes, rows: Ints) -> tuple[list[str], Ints]:
    """The distinct sets of analyser tags that some types have, and each type's place among them."""
    distinct: dict[str, int] = {}
    places = [distinct.setdefault(" ".join(tags), len(distinct)) for tags in types.tags_of(rows)]
    return list(distinct), np.array(places, np.int64)


def bag_uses(of_types: Ints, words: Ints) -> Ints:
    """How many of the words have each bag."""
    uses = np.bincount(words, minlength=len(of_types))
    return np.bincount(of_types.ravel(), uses.repeat(of_types.shape[1])).astype(np.int64)


def _shape(form: str) -> str:
    """`Tartu` is `Aa`, `EL-i` is `AA-a` and `19.` is `00.`. Plain words are spared the patterns."""
    if form.isalpha():
        if form.islower():
            return "a"
        if form.istitle() and len(form) > 1:
            return "Aa"
    shape = form[:60]
    for pattern, mark in _SHAPE_RULES:
        shape = pattern.sub(mark, shape)
    return shape[:8]
