"""What the tagger sees of a type: bags of features, in groups that are embedded apart."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints, bounds_of, ranges
from morphray.models.data.batch import Batch

_MIN_COUNT = 2
_SHAPE_RULES = [
    (r"[\p{Ll}\p{Lo}\pM]+", "a"),
    (r"\p{Lu}", "A"),
    ("AA+", "AA"),
    (r"\pN", "0"),
    (r"\p{So}+", "☺"),
]


class _Template(NamedTuple):
    """One kind of feature: some strings, each of which belongs to a bag."""

    name: str
    strings: pa.StringArray
    bags: Ints


class _Group(NamedTuple):
    templates: list[_Template]
    of_types: Ints  # [types], into the group's bags


@dataclass(frozen=True)
class FeatureBags:
    """The features of one group. Types that have the same features may share a bag."""

    features: Ints
    bounds: Ints  # [bags + 1], into features
    of_types: Ints  # [types], into the bags

    def take(self, bags: Ints) -> tuple[Ints, Ints]:
        """The features of some bags, end to end, and the size of each."""
        sizes = self.bounds[bags + 1] - self.bounds[bags]
        return self.features[ranges(self.bounds[bags], sizes)], sizes


class FeatureVocabulary:
    """The features that have an embedding, numbered template by template."""

    N_GROUPS = 5

    def __init__(self, known: dict[str, list[str]]) -> None:
        self.known = known
        self._strings = {name: pa.array(strings, pa.string()) for name, strings in known.items()}
        self._firsts = dict(zip(known, bounds_of([len(strings) for strings in known.values()]), strict=False))

    def __len__(self) -> int:
        return sum(map(len, self.known.values()))

    @classmethod
    def of(cls, batch: Batch, limit: int) -> Self:
        """The batch's most frequent features."""
        found: dict[str, tuple[pa.StringArray, Ints]] = {}
        for group in _groups(batch):
            uses = np.bincount(group.of_types[batch.words], minlength=len(batch.forms))
            for name, strings, bags in group.templates:
                encoded = pc.dictionary_encode(strings)
                pairs = np.unique(encoded.indices.to_numpy().astype(np.int64) * len(uses) + bags)
                counts = np.bincount(pairs // len(uses), uses[pairs % len(uses)])
                found[name] = encoded.dictionary, counts.astype(np.int64)
        ranked = -np.sort(-np.concatenate([counts for _, counts in found.values()]))
        floor = max(_MIN_COUNT, ranked[limit] + 1 if len(ranked) > limit else 0)
        return cls({name: sorted(s.filter(n >= floor).to_pylist()) for name, (s, n) in found.items()})

    def bags(self, batch: Batch) -> list[FeatureBags]:
        return [self._number(group) for group in _groups(batch)]

    def _number(self, group: _Group) -> FeatureBags:
        size = max(len(self), 1)
        keys = []
        for name, strings, bags in group.templates:
            found = pc.index_in(strings, self._strings[name]).fill_null(-1).to_numpy()
            keys.append((bags.astype(np.int64) * size + self._firsts[name] + found)[found >= 0])
        pairs = np.sort(np.concatenate(keys))
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        sizes = np.bincount(pairs // size, minlength=group.of_types.max(initial=-1) + 1)
        return FeatureBags(pairs % size, bounds_of(sizes), group.of_types)


def _groups(batch: Batch) -> Iterator[_Group]:
    types = np.arange(len(batch.forms))
    lower = pc.utf8_lower(batch.forms)
    yield _Group([_Template("word", lower, types)], types)

    suffixes = [_Template(f"suffix{n}", pc.utf8_slice_codeunits(lower, -n), types) for n in range(1, 6)]
    yield _Group(suffixes, types)

    prefixes = [_Template(f"prefix{n}", pc.utf8_slice_codeunits(lower, 0, n), types) for n in range(1, 4)]
    yield _Group([*prefixes, _Template("shape", _shapes(batch.forms), types)], types)

    analyses = batch.analyses.flatten()
    sizes = batch.analyses.value_lengths().to_numpy()
    owners = np.repeat(types, sizes)
    parts = pc.split_pattern(analyses.field("root"), "_", max_splits=1, reverse=True)
    heads = parts.values.take(parts.offsets.to_numpy()[1:] - 1)
    lemmas = pa.concat_arrays([analyses.field("lemma"), heads])
    yield _Group([_Template("lemma", lemmas, np.tile(owners, 2))], types)

    # Tens of thousands of types have only a few thousand sets of tags between them.
    tags_of_types = pa.LargeListArray.from_arrays(bounds_of(sizes), analyses.field("tags"))
    sets = pc.dictionary_encode(pc.binary_join(tags_of_types, " "))
    whole = _Template("tags", sets.dictionary, np.arange(len(sets.dictionary)))
    tags = _split(whole, " ", "tag")
    yield _Group([whole, tags, _split(tags, ":", "category")], sets.indices.to_numpy())


def _split(template: _Template, separator: str, name: str) -> _Template:
    pieces = pc.split_pattern(template.strings, separator)
    return _Template(name, pieces.flatten(), template.bags[pc.list_parent_indices(pieces).to_numpy()])


def _shapes(forms: pa.StringArray) -> pa.StringArray:
    """`Tartu` is `Aa`, `EL-i` is `AA-a` and `19.` is `00.`. Plain words are spared the patterns."""
    is_lower = pc.utf8_is_lower(forms)
    is_title = pc.and_(pc.utf8_is_title(forms), pc.greater(pc.utf8_length(forms), 1))
    is_odd = pc.invert(pc.and_(pc.utf8_is_alpha(forms), pc.or_(is_lower, is_title)))
    shapes = pc.utf8_slice_codeunits(forms.filter(is_odd), 0, 60)
    for pattern, mark in _SHAPE_RULES:
        shapes = pc.replace_substring_regex(shapes, pattern, mark)
    return pc.replace_with_mask(
        pc.if_else(is_lower, "a", "Aa"), is_odd, pc.utf8_slice_codeunits(shapes, 0, 8)
    )
