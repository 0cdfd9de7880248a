"""What the cascade knows of the words that it lemmatizes. A query is all that decides a word's lemma."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce
from itertools import compress
from operator import or_
from re import Pattern
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from numpy.typing import NDArray

from morphray.models.base.arrays import Bytes, Ints, Mask, Records, Utf8, is_among, ranges, renumbered
from morphray.models.base.compiled import compiled_in_place, helper
from morphray.models.base.hashing import HashedStrings, hash_of
from morphray.models.base.strings import string_at, to_arrow
from morphray.models.data import batch as layout
from morphray.models.data.tagging import Readings
from morphray.models.data.tags import Tag
from morphray.models.lemmatizers.config import CascadeConfig
from morphray.models.lemmatizers.marks import ADDRESS

LONGEST_WORD = 100
"""In bytes. A longer form is its own lemma."""
_LONGEST_ACRONYM = 4
_HAS_LETTER, _ADDRESS = regex.compile(r"\pL"), regex.compile(ADDRESS, regex.ASCII)
_NO_OPENER = regex.compile(r"[\pL\pN,]")
"""After a form with none of these, as at a sentence's start, any word may have a capital."""

LOWER, CAPITALISED, UPPER, MIXED = range(4)
UNANALYSED, UNOFFERED, OFFERED, SELECTED = range(4)
"""What the analyser says of a lemma."""

_QUERY = np.dtype(
    [
        ("tag", np.uint32),  # a code for the whole tag
        ("upos", np.uint32),
        ("first", np.int32),  # into the analyses
        ("end", np.int32),
        ("selected", np.int32),  # into the analyses, or -1
        ("shape", np.uint8),
        ("opening", np.bool_),  # capitalised, but first in a sentence or after a quotation mark or the like
        ("inflects", np.bool_),  # false for symbols, numbers, addresses and endless forms
        ("trusting", np.bool_),  # a trust rule applies
        ("doubting", np.bool_),  # one with `doubt` does
    ],
    align=True,
)
_ANALYSIS = np.dtype(
    [
        ("lemma", np.uint64),  # its hash, with the marks
        ("tags", np.uint64),
        ("marks", np.uint64),  # bit i is set if a mark stood before byte i of the plain lemma
        ("minor_marks", np.uint64),  # the same, for any but the config's first mark
        ("trusted", np.bool_),  # the trust rule that applies, if any, matches it
    ],
    align=True,
)
_TAG_RULES = np.dtype(
    [
        ("bits", np.uint64),  # one for each trust rule that matches the tag
        ("doubts", np.uint64),  # those of them that have `doubt`
        ("only", np.bool_),  # one of them has `only`
        ("uninflected", np.bool_),
    ],
    align=True,
)


class QueryKeys(NamedTuple):
    """The readings of a batch. A capitalised one comes twice if it stands both where any word would be so,
    and elsewhere.
    """

    readings: Ints  # [queries]
    opening: Mask  # [queries]
    words: Ints  # [words], into the queries

    @classmethod
    def of(cls, readings: Readings) -> Self:
        forms, words = readings.batch.types.form_list, readings.batch.words
        opens = np.array([not (form.isalpha() or _NO_OPENER.search(form)) for form in forms], bool)
        opening = np.empty(len(words), bool)
        opening[1:], opening[readings.batch.bounds[:-1]] = opens[words[:-1]], True
        opening &= np.array([form != form.lower() for form in forms], bool)[words]
        codes, queries = renumbered(2 * readings.words + opening, 2 * len(readings.types))
        return cls(codes >> 1, codes & 1 > 0, queries)


@dataclass(frozen=True)
class QueryForms:
    """As much of the queries as the steps that look at a word's sentence need."""

    forms: pa.StringArray
    records: Records  # [queries] of _QUERY
    tagset: Mapping[int, Tag]
    """By the codes in `tags`."""

    @staticmethod
    def of_readings(readings: Readings, rows: Ints, inflects: Mask) -> "QueryForms":
        whole, upos = np.array(list(map(_codes, readings.tagset)), np.uint32).reshape(-1, 2).T
        records, types = np.zeros(len(rows), _QUERY), readings.batch.types
        tags = readings.tags[rows]
        records["tag"], records["upos"], records["inflects"] = whole[tags], upos[tags], inflects
        by_code = dict(zip(whole.tolist(), readings.tagset, strict=True))
        return QueryForms(types.take_fields(types.bounds[readings.types[rows]]), records, by_code)

    def __len__(self) -> int:
        return len(self.records)

    @property
    def tags(self) -> NDArray[np.uint32]:
        return np.asarray(self.records["tag"])

    @property
    def upos(self) -> NDArray[np.uint32]:
        return np.asarray(self.records["upos"])

    @property
    def inflects(self) -> Mask:
        return np.asarray(self.records["inflects"])

    def take(self, rows: Ints) -> Self:
        return replace(self, forms=self.forms.take(rows), records=self.records.take(rows))

    def tagged(self, upos: Sequence[str]) -> Mask:
        return is_among(self.upos, [*map(_code, upos)])

    def matching(self, pattern: Pattern[str]) -> Mask:
        """Whose `UPOS XPOS FEATS` holds the pattern."""
        return is_among(self.tags, list(compress(self.tagset, map(pattern.search, self._tag_names))))

    @cached_property
    def _tag_names(self) -> list[str]:
        return list(map(" ".join, self.tagset.values()))

    @cached_property
    def lower(self) -> HashedStrings:
        return HashedStrings(pc.utf8_lower(self.forms))


class AnalyserLemmas(NamedTuple):
    """The analyses of some queries."""

    records: Records  # [analyses] of _ANALYSIS
    plain: Utf8
    lower: HashedStrings


class QueryArrays(NamedTuple):
    """Queries, for compiled functions. The strings are in lower case."""

    records: Records
    forms: Utf8
    analyses: Records
    lemmas: Utf8  # [analyses], without marks


@dataclass(frozen=True)
class LemmaQueries(QueryForms):
    analyser: AnalyserLemmas

    @classmethod
    def of(cls, readings: Readings, selected: Ints, config: CascadeConfig) -> tuple["LemmaQueries", Ints]:
        """The queries of a whole batch, and each word's query."""
        rows, opening, words = QueryKeys.of(readings)
        return QueryBuilder(config)(readings, rows, readings.places_of(selected)[rows], opening), words

    @cached_property
    def arrays(self) -> QueryArrays:
        return QueryArrays(self.records, self.lower.utf8, self.analyser.records, self.analyser.lower.utf8)

    def unanalysed(self) -> Self:
        """As if the analyser knew nothing of them."""
        records = self.records.copy()
        records["end"], records["selected"], records["trusting"] = records["first"], -1, False
        return replace(self, records=records)

    @cached_property
    def analyses(self) -> tuple[Ints, Ints]:
        """Every pair of a query and one of its analyses."""
        counts = self.records["end"] - self.records["first"]
        return np.repeat(np.arange(len(self)), counts), ranges(self.records["first"], counts)


class QuerySentences(NamedTuple):
    queries: QueryForms
    words: Ints  # [words], into queries
    bounds: Ints


class QueryBuilder:
    def __init__(self, config: CascadeConfig) -> None:
        self._config, self._mark_kinds = config, np.zeros(256, np.uint8)
        self._mark_kinds[list(config.marks.encode())] = 2
        self._mark_kinds[list(config.marks[:1].encode())] = 1
        self._rules_of_tag = lru_cache(2**14)(self._match_tag)
        self._rules_of_own_tag = lru_cache(2**14)(self._match_own_tag)
        self._rules_of_own_tags = lru_cache(2**14)(self._match_own_tags)

    def __call__(self, readings: Readings, rows: Ints, selected: Ints, opening: Mask) -> LemmaQueries:
        """For some readings, given the place of each one's selected analysis among its own."""
        types, numbers = readings.batch.types, readings.types[rows]
        forms = types.forms_of(numbers)
        queries = QueryForms.of_readings(readings, rows, np.array(list(map(_inflects, forms)), bool))
        records, (names, own_tags) = queries.records, types.analyser_tags
        records["shape"] = list(map(shape_of, forms))
        records["opening"], records["selected"] = opening, selected

        firsts, ends = types.bounds[numbers], types.bounds[numbers + 1]  # into the fields
        most = int((ends - firsts).sum()) // layout.N_FIELDS
        size = int((types.utf8.bounds[ends] - types.utf8.bounds[firsts]).sum())
        analyses, bounds = np.zeros(most, _ANALYSIS), np.zeros(most + 1, np.int32)
        data = np.empty(size, np.uint8)
        ours = np.array(list(map(self._rules_of_tag, readings.tagset)), _TAG_RULES).take(readings.tags[rows])
        theirs = np.array(list(map(self._rules_of_own_tags, names)), np.uint64)[own_tags]
        given = _GivenTypes(types.utf8, types.bounds, numbers, theirs)
        n = _read_analyses(given, ours, self._mark_kinds, records, analyses, data, bounds)
        data.setflags(write=False)
        plain = Utf8(data, bounds[: n + 1])
        analyser = AnalyserLemmas(analyses[:n], plain, HashedStrings(pc.utf8_lower(to_arrow(plain))))
        return LemmaQueries(queries.forms, records, queries.tagset, analyser)

    def _match_tag(self, tag: Tag) -> tuple[int, int, bool, bool]:
        name, config = " ".join(tag), self._config
        rules = {1 << i: rule for i, rule in enumerate(config.trusted) if rule.tag.search(name)}
        is_uninflected = bool(config.uninflected and config.uninflected.search(name))
        doubts = sum(bit for bit, rule in rules.items() if rule.doubt)
        return sum(rules), doubts, any(rule.only for rule in rules.values()), is_uninflected

    def _match_own_tags(self, tags: str) -> int:
        """A bit for each trust rule that matches any of an analysis's tags."""
        return reduce(or_, map(self._rules_of_own_tag, tags.split()), 0)

    def _match_own_tag(self, tag: str) -> int:
        return sum(1 << i for i, rule in enumerate(self._config.trusted) if rule.analysis.search(tag))


class _GivenTypes(NamedTuple):
    fields: Utf8
    bounds: Ints  # [types + 1], into fields
    numbers: Ints  # [queries], into the types
    rules: NDArray[np.uint64]  # [analyses]: a bit for each trust rule that matches


@compiled_in_place
def _read_analyses(
    types: _GivenTypes,
    tags: Records,
    mark_kinds: Bytes,
    queries: Records,
    analyses: Records,
    data: Bytes,
    bounds: Ints,
) -> int:
    """Fill in the rest of the queries, their analyses, and the plain lemmas. Return how many there are."""
    n = 0
    for row in range(len(queries)):
        query, tag, number = queries[row], tags[row], types.numbers[row]
        field = types.bounds[number]
        form, first = string_at(types.fields, field), (field - number) // layout.N_FIELDS
        count = (types.bounds[number + 1] - field) // layout.N_FIELDS
        for byte in form:  # there is no telling the analyser's marks from the form's own
            count *= mark_kinds[byte] == 0
        for i in range(count):  # an analyser that gives an empty lemma has failed on the form
            count *= _is_word(
                string_at(types.fields, field + 1 + i * layout.N_FIELDS + layout.LEMMA), mark_kinds
            )
        matched = np.uint64(0)
        for i in range(count):
            matched |= tag.bits & types.rules[first + i]
        count *= (matched != 0) | (not tag.only)
        is_acronym = (query.shape == UPPER) & (len(form) <= _LONGEST_ACRONYM)  # `US` is no genitive
        rule = np.uint64(0) if is_acronym else matched & (~matched + np.uint64(1))  # the first that matches
        query.doubting, rule = rule & tag.doubts != 0, rule & ~tag.doubts

        query.first, query.end, query.trusting = n, n + count, rule != 0
        query.selected = n + query.selected if count else -1
        has_capital = (query.shape == CAPITALISED) | (query.shape == MIXED)
        query.inflects &= query.trusting | (not (tag.uninflected & has_capital))
        for i in range(count):
            analysis, own = analyses[n], field + 1 + i * layout.N_FIELDS
            lemma = string_at(types.fields, own + layout.LEMMA)
            analysis.lemma, analysis.tags = (
                hash_of(lemma),
                hash_of(string_at(types.fields, own + layout.TAGS)),
            )
            analysis.trusted = rule & types.rules[first + i] != 0
            bounds[n + 1] = bounds[n] + _unmark(lemma, mark_kinds, analysis, data[bounds[n] :])
            n += 1
        if query.trusting and not analyses[query.selected].trusted:
            query.selected = query.first
            while not analyses[query.selected].trusted:
                query.selected += 1
    return n


@helper
def _is_word(lemma: Bytes, mark_kinds: Bytes) -> bool:
    """Whether it has anything but marks."""
    found = False
    for byte in lemma:
        found |= mark_kinds[byte] == 0
    return found


@helper
def _unmark(lemma: Bytes, mark_kinds: Bytes, analysis: Records, plain: Bytes) -> int:
    """Note where the marks stand, copy the rest, and return its length."""
    length = 0
    for byte in lemma:
        if not mark_kinds[byte]:
            plain[length], length = byte, length + 1
        elif length < 64:
            analysis.marks |= np.uint64(1) << np.uint64(length)
            analysis.minor_marks |= np.uint64(mark_kinds[byte] > 1) << np.uint64(length)
    return length


@helper
def note_offer(candidate: Records, query: Records, analysis: Records, number: int) -> None:
    """The analysis of this number gives the candidate. If it is trusted, the candidate `is_kept`."""
    candidate.support = max(np.int64(candidate.support), SELECTED if number == query.selected else OFFERED)
    candidate.is_kept |= analysis.trusted


@helper
def support_of(candidate: Records, query: Records) -> int:
    """What the analyser says of a candidate, once every offer is noted."""
    return max(int(np.int64(candidate.support)), UNOFFERED if query.end > query.first else UNANALYSED)


def _code(name: str) -> int:
    return crc32(name.encode())


@lru_cache(2**14)
def _codes(tag: Tag) -> tuple[int, int]:
    return _code("\t".join(tag)), _code(tag.upos)


def _inflects(form: str) -> bool:
    return len(form.encode()) <= LONGEST_WORD and (
        form.isalpha() or bool(_HAS_LETTER.search(form) and not _ADDRESS.search(form))
    )


def shape_of(form: str) -> int:
    if form == form.lower():
        return LOWER
    if form[1:] == form[1:].lower():
        return CAPITALISED
    return UPPER if form == form.upper() else MIXED
