"""What the cascade knows of the words that it lemmatizes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from re import Pattern
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints, Mask, bounds_of, ranges
from morphray.models.base.hashing import HashedStrings, Hashes, hashes
from morphray.models.data.tags import Readings, Tag
from morphray.models.lemmatizers.config import CascadeConfig, TrustRule
from morphray.models.lemmatizers.marks import ADDRESS

Bits = NDArray[np.uint64]

LONGEST_WORD = 100
"""In bytes. A longer form is its own lemma."""
_LONGEST_ACRONYM = 4

LOWER, CAPITALISED, UPPER, MIXED = range(4)
UNANALYSED, UNOFFERED, OFFERED, SELECTED = range(4)
"""What the analyser says of a lemma."""


@dataclass(frozen=True)
class AnalyserLemmas:
    """The analyses of a batch."""

    lemmas: Ints  # [analyses], into the lemmas
    tags: Hashes  # [analyses]
    rules: Bits  # [analyses]: bit i is set if trust rule i matches its tags
    plain: pa.StringArray  # [lemmas]
    lower: HashedStrings  # [lemmas]
    mark_bits: Bits  # [2, lemmas]: bit i is set if before byte i stood any mark; any but the config's first

    @classmethod
    def of(cls, analyses: pa.StructArray, config: CascadeConfig) -> Self:
        marks = config.marks
        lemmas, tags = (pc.dictionary_encode(analyses.field(name)) for name in ("lemma", "tags"))
        marked = HashedStrings(lemmas.dictionary)
        is_mark = np.isin(marked.bytes, list(marks.encode()))
        at = np.flatnonzero(is_mark)
        offsets = np.append(marked.starts, len(is_mark))
        offsets -= np.searchsorted(at, offsets)
        owners = np.searchsorted(marked.ends, at, "right")
        bits = np.uint64(1) << (at - np.arange(len(at)) - offsets[owners]).astype(np.uint64)
        mark_bits = np.zeros((2, len(marked.starts)), np.uint64)
        np.bitwise_or.at(mark_bits[0], owners, bits)
        np.bitwise_or.at(mark_bits[1], owners, bits * np.isin(marked.bytes[at], list(marks[1:].encode())))
        buffers = pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(marked.bytes[~is_mark])
        plain = pa.StringArray.from_buffers(len(marked.starts), *buffers)
        rules = np.fromiter(map(_rule_matcher(config.trusted)[1], tags.dictionary.to_pylist()), np.uint64)
        rows, lower = tags.indices.to_numpy(), HashedStrings(pc.utf8_lower(plain))
        return cls(
            lemmas.indices.to_numpy(), hashes(tags.dictionary)[rows], rules[rows], plain, lower, mark_bits
        )


@dataclass(frozen=True)
class LemmaQueries:
    """Readings; a capitalised one comes twice if it stands both where any word would be so, and elsewhere."""

    forms: pa.StringArray
    shapes: NDArray[np.uint32]
    opening: NDArray[np.bool_]
    """Capitalised, but first in a sentence or after a quotation mark or the like."""
    inflects: NDArray[np.bool_]
    """False for symbols, numbers, addresses and endless forms."""
    tags: NDArray[np.uint32]
    upos: NDArray[np.uint32]
    first_analyses: Ints
    n_analyses: Ints
    selected: Ints
    rule: Bits
    """The bit of the trust rule that applies, or 0."""
    analyser: AnalyserLemmas
    tagset: Mapping[int, Tag]
    """By the codes in `tags`."""

    @classmethod
    def of(cls, readings: Readings, selected: Ints, config: CascadeConfig) -> tuple[Self, Ints]:
        """The queries, and each word's query."""
        batch = readings.batch
        text, shapes = HashedStrings(batch.forms), shapes_of(batch.forms)
        inflects, opens = np.array(pc.utf8_is_alpha(batch.forms), bool), np.zeros(len(shapes), bool)
        others = np.flatnonzero(~inflects)
        forms = batch.forms.take(others)
        inflects[others] = _matches(forms, r"\pL") & ~_matches(forms, ADDRESS)
        inflects &= text.lengths <= LONGEST_WORD
        opens[others] = _matches(forms, r"^[^\pL\pN,]+$")
        opening = np.roll(opens[batch.words], 1)
        opening[batch.bounds[:-1]] = True
        codes = 2 * readings.words + (opening & (shapes != LOWER)[batch.words])
        used = np.bincount(codes) > 0
        kept, opening = np.divmod(np.flatnonzero(used), 2)

        counts = batch.analyses.value_lengths().to_numpy().copy()
        firsts = bounds_of(counts)
        counts[_holding(text, config.marks)] = (
            0  # there is no telling the analyser's marks from the form's own
        )
        types, tags = readings.types[kept], readings.tags[kept]
        codes_of_tags = [_code("\t".join(tag)) for tag in readings.tagset]
        queries = cls(
            batch.forms.take(types),
            shapes[types],
            opening.astype(bool),
            inflects[types],
            np.array(codes_of_tags, np.uint32)[tags],
            np.array([_code(tag.upos) for tag in readings.tagset], np.uint32)[tags],
            firsts[types],
            counts[types],
            np.where(counts[types] > 0, selected[kept], -1),
            np.fromiter(map(_rule_matcher(config.trusted)[0], readings.tagset), np.uint64)[tags],
            AnalyserLemmas.of(batch.analyses.flatten(), config),
            dict(zip(codes_of_tags, readings.tagset, strict=True)),
        )
        queries = queries._with_first_rules(config.trusted)
        if config.uninflected:
            is_spelt = (queries.shapes == CAPITALISED) | (queries.shapes == MIXED)
            own_lemma = queries.matching(config.uninflected) & is_spelt & (queries.rule == 0)
            queries = replace(queries, inflects=queries.inflects & ~own_lemma)
        return queries, (np.cumsum(used) - 1)[codes]

    def _with_first_rules(self, config: Sequence[TrustRule]) -> Self:
        """Of the rules that match a query's tag, keep the first that also matches one of its analyses."""
        if not self.rule.any():
            return self
        (owners, analyses), rules = self.analyses, np.zeros_like(self.rule)
        matched = self.analyser.rules[analyses] & self.rule[owners]
        np.bitwise_or.at(rules, owners, matched)
        only = np.uint64(sum(rule.only << i for i, rule in enumerate(config)))
        ignored = (rules == 0) & (self.rule & only > 0)
        rules[(self.shapes == UPPER) & (self.lower.lengths <= _LONGEST_ACRONYM)] = 0  # `US` is no genitive
        first, selected = rules & -rules, self.selected.copy()
        rows = np.flatnonzero(matched & first[owners])[::-1]
        rows = rows[self.analyser.rules[selected[owners[rows]]] & first[owners[rows]] == 0]
        selected[owners[rows]] = analyses[rows]  # a trusted analysis replaces a selected one that is not
        return replace(self, rule=first, selected=selected).unanalysed(ignored)

    def unanalysed(self, chosen: Mask) -> Self:
        """As if the analyser knew nothing of the chosen queries."""
        selected = np.where(chosen, -1, self.selected)
        return replace(
            self, n_analyses=self.n_analyses * ~chosen, selected=selected, rule=self.rule * ~chosen
        )

    def __len__(self) -> int:
        return len(self.forms)

    def take(self, rows: Ints) -> Self:
        columns = self.__dataclass_fields__.keys() - {"analyser", "tagset"}
        return replace(self, **{name: getattr(self, name).take(rows) for name in columns})

    def tagged(self, upos: Sequence[str]) -> NDArray[np.bool_]:
        return np.isin(self.upos, [*map(_code, upos)])

    def matching(self, pattern: Pattern[str]) -> Mask:
        """Whose `UPOS XPOS FEATS` holds the pattern."""
        return np.isin(
            self.tags, [code for code, tag in self.tagset.items() if pattern.search(" ".join(tag))]
        )

    @cached_property
    def lower(self) -> HashedStrings:
        return HashedStrings(pc.utf8_lower(self.forms))

    @cached_property
    def analyses(self) -> tuple[Ints, Ints]:
        """Every pair of a query and one of its analyses."""
        return np.repeat(np.arange(len(self)), self.n_analyses), ranges(self.first_analyses, self.n_analyses)

    def support(self, groups: Ints, offered: Ints, analyses: Ints) -> NDArray[np.uint32]:
        """What the analyser says of candidates for the queries `groups`; `analyses` give those `offered`."""
        support = np.where(self.n_analyses[groups] > 0, UNOFFERED, UNANALYSED).astype(np.uint32)
        support[offered] = OFFERED
        support[offered[analyses == self.selected[groups[offered]]]] = SELECTED
        return support

    def allowed(self, groups: Ints, offered: Ints, analyses: Ints) -> Mask:
        """Which of those candidates stay: where a trust rule applies, only what its analyses give."""
        allowed: Mask = self.rule[groups] == 0
        allowed[offered[self.analyser.rules[analyses] & self.rule[groups[offered]] > 0]] = True
        return allowed


class QuerySentences(NamedTuple):
    queries: LemmaQueries
    words: Ints  # [words], into queries
    bounds: Ints


@lru_cache(2**5)
def _rule_matcher(rules: tuple[TrustRule, ...]) -> tuple[Callable[[Tag], int], Callable[[str], int]]:
    """The bits of the rules that match a tag, and an analysis's tags. Both sets of tags are small."""

    def of_tag(tag: Tag) -> int:
        return sum(1 << i for i, rule in enumerate(rules) if rule.tag.search(" ".join(tag)))

    def of_analysis(tags: str) -> int:
        return sum(1 << i for i, rule in enumerate(rules) if any(map(rule.analysis.search, tags.split())))

    return lru_cache(2**16)(of_tag), lru_cache(2**16)(of_analysis)


def _code(name: str) -> int:
    return crc32(name.encode())


def shapes_of(strings: pa.StringArray) -> NDArray[np.uint32]:
    shapes, rows = np.full(len(strings), MIXED, np.uint32), np.arange(len(strings))
    for shape, change in ((LOWER, pc.utf8_lower), (CAPITALISED, pc.utf8_capitalize), (UPPER, pc.utf8_upper)):
        same = np.asarray(pc.equal(strings, change(strings)))
        shapes[rows[same]] = shape
        strings, rows = strings.filter(~same), rows[~same]
    return shapes


def _matches(strings: pa.StringArray, pattern: str) -> NDArray[np.bool_]:
    return np.array(pc.match_substring_regex(strings, pattern), bool)


def _holding(text: HashedStrings, characters: str) -> Ints:
    """The strings that hold any of these ASCII characters, once for each time."""
    return np.searchsorted(text.ends, np.flatnonzero(np.isin(text.bytes, list(characters.encode()))), "right")
