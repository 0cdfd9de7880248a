"""The second step: a lemma's capitals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from morphray.models.base.arrays import Bytes, Mask, Records, Utf8, is_among, utf8
from morphray.models.base.compiled import compiled_in_place, helper
from morphray.models.base.hashing import count_of, find, hash_of, hashes
from morphray.models.base.strings import are_equal, from_list, string_at
from morphray.models.lemmatizers.gold import GoldLemmas
from morphray.models.lemmatizers.queries import (
    CAPITALISED,
    LOWER,
    MIXED,
    LemmaQueries,
    QueryArrays,
    note_offer,
    shape_of,
    support_of,
)
from morphray.models.lemmatizers.ranker.candidates import (
    CandidateList,
    add_spelling,
    candidate_record,
    drop_unkept,
)
from morphray.models.lemmatizers.ranker.loglinear import Ranker, RankingBatch, magnitude_of
from morphray.models.lemmatizers.ranker.suffix_rules import shared_length
from morphray.models.lemmatizers.vocabulary import KnownArrays, KnownWords

_OFTEN = 0.2
_TEMPLATES = (
    "like_form setting",
    "kind upos",
    "kind setting upos",
    "kind shape tag",
    "support shape",
    "support kind setting upos",
    "count_as_upos shape",
    "count_as_upos like_form upos",
    "count like_form setting",
    "listed kind setting upos",
    "listed like_form shape",
    "hyphen_at like_form setting",
    "hyphenated acronym kind shape",
    "hyphenated like_form setting upos",
    "kind shape length upos",
    "kind ending3 upos",
    "kind lemma shape",
)
_CANDIDATE = candidate_record("""
    tag upos shape setting kind like_form support n_seen n_seen_as_upos count count_as_upos listed
    hyphen_at hyphenated acronym length ending3 lemma
""")
_SMALL, _CAPITAL, _COPIED, _LOWERED = 1, 2, 4, 8
"""The bits of a candidate's `kind`."""
_HYPHEN = ord("-")


@dataclass(frozen=True)
class Truecaser:
    ranker: Ranker
    capitalised: NDArray[np.uint32]
    """The UPOS whose lemmas often have capitals."""

    @classmethod
    def train(cls, gold: GoldLemmas, folds: Sequence[KnownWords]) -> Self:
        batches = []
        for known, (_, inside) in zip(folds, gold.splits(), strict=True):
            rows = np.flatnonzero(inside)
            lemmas = gold.plain.take(rows)
            found = _spellings(
                gold.queries.take(rows), pc.utf8_lower(lemmas), known, np.ones(len(rows), bool)
            )
            right = hashes(found.strings()) == hashes(lemmas)[found.features.groups]
            batches.append(RankingBatch(found.features, right, inside[rows]))
        upos, inverse = np.unique(gold.queries.upos, return_inverse=True)
        shares = np.bincount(
            inverse, [shape_of(lemma) != LOWER for lemma in gold.plain.to_pylist()]
        ) / np.bincount(inverse)
        return cls(Ranker.train(_TEMPLATES, batches), upos[shares > _OFTEN])

    def __call__(self, queries: LemmaQueries, lemmas: pa.StringArray, known: KnownWords) -> pa.StringArray:
        found = _spellings(queries, lemmas, known, is_among(queries.upos, self.capitalised))
        return found.strings(self.ranker.best(found.features))


class _Spellings(NamedTuple):
    lower: Utf8  # [queries]
    capitalised: Utf8  # [queries]
    copied: Utf8  # [queries with a later capital, 2]: like the form; and so with a small first letter
    is_acronym: Mask  # [queries with a later capital]
    offered: Utf8  # [analyses]
    seen: Utf8  # [the vocabulary's rows]


def _spellings(
    queries: LemmaQueries, lower: pa.StringArray, known: KnownWords, doubtful: Mask
) -> CandidateList:
    """Each lemma in lower case, capitalised, like its form, and as the analyser and the treebank spell it.

    One that is not `doubtful` stays small, unless its form, a trust rule or training says otherwise.
    """
    forms, copies = [], []
    if len(odd := (queries.records["shape"] > CAPITALISED).nonzero()[0]):
        forms = queries.forms.take(odd).to_pylist()
        for copy in map(_copy_case, forms, lower.take(odd).to_pylist()):
            copies += [copy, copy[0].lower() + copy[1:]]
    spellings = _Spellings(
        utf8(lower),
        utf8(pc.utf8_capitalize(lower)),
        from_list(copies),
        np.array([form[1].isupper() for form in forms], bool),
        queries.analyser.plain,
        known.vocabulary.plain_utf8,
    )
    return CandidateList.of(
        _CANDIDATE, len(queries), _list_spellings, spellings, known.arrays, queries.arrays, doubtful
    )


@compiled_in_place
def _list_spellings(
    found: CandidateList, spellings: _Spellings, known: KnownArrays, queries: QueryArrays, doubtful: Mask
) -> None:
    n_odd = 0
    for row in range(len(queries.records)):
        query, lower, first = queries.records[row], string_at(spellings.lower, row), found.sizes[0]
        key, is_acronym = hash_of(lower), False
        _add(found, row, lower).kind |= _SMALL
        is_doubtful = doubtful[row] | query.trusting | (query.shape != LOWER)
        for lemma in find(known.lemmas, key):
            is_doubtful |= lemma.spelling != key
        if not is_doubtful:
            continue

        _add(found, row, string_at(spellings.capitalised, row)).kind |= _CAPITAL
        if query.shape > CAPITALISED:
            _add(found, row, string_at(spellings.copied, 2 * n_odd)).kind |= _COPIED
            _add(found, row, string_at(spellings.copied, 2 * n_odd + 1)).kind |= _LOWERED
            is_acronym, n_odd = spellings.is_acronym[n_odd], n_odd + 1
        is_trusted = False  # a guesser that works alone may have chosen a lemma that no trusted analysis has
        for number in range(query.first, query.end):
            if are_equal(string_at(queries.lemmas, number), lower):
                analysis = queries.analyses[number]
                note_offer(_add(found, row, string_at(spellings.offered, number)), query, analysis, number)
                is_trusted |= analysis.trusted
        for lemma in find(known.lemmas, key):
            candidate = _add(found, row, string_at(spellings.seen, lemma.row))
            candidate.n_seen += lemma.count
            candidate.n_seen_as_upos += lemma.count * (lemma.upos == query.upos)

        listed = count_of(known.capitals, key) * (query.shape != LOWER)
        for c in found.records[first : found.sizes[0]]:
            c.lemma, c.listed, c.acronym = key, listed, is_acronym
            _describe(c, lower, query)
            # Treebanks are careless with acronyms (`USB-stick`, `EK`), so these are not left to learning.
            if not is_trusted:
                c.is_kept = c.like_form or not (is_acronym and (query.shape == MIXED or listed > 2))
        drop_unkept(found, first)


@helper
def _add(found: CandidateList, row: int, spelling: Bytes) -> Any:
    return found.records[add_spelling(found, row, spelling, spelling[:0])]


@helper
def _describe(c: Records, lower: Bytes, query: Records) -> None:
    c.tag, c.upos, c.shape, c.setting = query.tag, query.upos, query.shape, 2 * query.shape + query.opening
    c.like_form = (
        c.kind & (_SMALL if query.shape == LOWER else _CAPITAL if query.shape == CAPITALISED else _COPIED) > 0
    )
    c.support, c.count, c.count_as_upos = (
        support_of(c, query),
        magnitude_of(c.n_seen),
        magnitude_of(c.n_seen_as_upos),
    )
    hyphen = -1
    for i in range(len(lower) - 1, -1, -1):
        hyphen = i if lower[i] == _HYPHEN else hyphen
    c.hyphen_at, c.hyphenated = min(hyphen, 4), hyphen >= 0
    c.length, c.ending3 = min(len(lower), 8), hash_of(lower[-3:])
    c.prior = c.like_form + 2 * (c.n_seen_as_upos > 0)


def _copy_case(form: str, lemma: str) -> str:
    """`USB-Sticks` and `usb-stick` give `USB-Stick`."""
    shared = shared_length(form.lower(), lemma)
    if form.isupper() and form.isalpha() and shared < len(lemma):  # no acronym changes its stem
        return lemma
    return form[:shared] + lemma[shared:] if len(form.lower()) == len(form) else form
