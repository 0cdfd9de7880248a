"""The third step: the marks of a lemma that training did not see, found from its last part to its first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Bytes, Ints, Records, Utf8, utf8
from morphray.models.base.compiled import compiled_in_place, helper
from morphray.models.base.hashing import find, hash_of, hashes, paired
from morphray.models.base.strings import are_equal, put, string_at
from morphray.models.lemmatizers.gold import GoldLemmas, MarkedLemma
from morphray.models.lemmatizers.queries import LemmaQueries, QueryArrays
from morphray.models.lemmatizers.ranker.candidates import CandidateList, add_spelling, rivals
from morphray.models.lemmatizers.ranker.loglinear import Ranker, RankerArrays, RankingBatch, score
from morphray.models.lemmatizers.ranker.suffix_rules import EditTable, SuffixEdit
from morphray.models.lemmatizers.steps.splitting import (
    SPLIT,
    TEMPLATES,
    CompoundSplitter,
    Remainder,
    SplitterArrays,
    propose_splits,
)
from morphray.models.lemmatizers.vocabulary import KnownArrays, KnownWords

_MOST_MARKS = 5
_A, _Z, _TO_LOWER = ord("A"), ord("Z"), ord("a") - ord("A")


@dataclass(frozen=True)
class CompoundMarker:
    splitter: CompoundSplitter
    ranker: Ranker

    @classmethod
    def train(cls, gold: GoldLemmas, folds: Sequence[KnownWords]) -> Self:
        """From each distinct marked lemma once."""
        marked = np.flatnonzero([lemma.has_marks for lemma in gold.lemmas])
        keys = paired(hashes([gold.lemmas[row].marked for row in marked]), gold.queries.upos[marked])
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        steps = [(i, *step) for i, row in enumerate(marked[first]) for step in _steps(gold.lemmas[row])]
        owners, after, at = (np.array([step[i] for step in steps], np.int64) for i in (0, 2, 3))
        edits, numbers = EditTable.number(step[4] for step in steps)
        remainders, examples = pa.array([step[1] for step in steps], pa.string()), marked[first[owners]]
        lemmas, batches = (gold.queries.arrays, utf8(pc.utf8_lower(gold.plain))), []
        for known, (outside, _) in zip(folds, gold.splits(), strict=True):
            is_seen = (np.bincount(inverse, outside[marked]) > 0)[owners]
            seen, new = np.flatnonzero(is_seen), np.flatnonzero(~is_seen)
            splitter = CompoundSplitter.train(remainders.take(seen), at[seen], numbers[seen], edits)
            given = utf8(pc.ascii_lower(remainders.take(new))), after[new], examples[new], *lemmas
            found = CandidateList.of(SPLIT, len(new), _list_splits, splitter.arrays, known.arrays, *given)
            wanted = new[found.features.groups]
            right = (found.records["at"] == at[wanted]) & (found.records["edit"] == numbers[wanted])
            batches.append(RankingBatch(found.features, right, np.ones_like(new)))
        return cls(CompoundSplitter.train(remainders, at, numbers, edits), Ranker.train(TEMPLATES, batches))

    def __call__(self, queries: LemmaQueries, plain: pa.StringArray, known: KnownWords) -> pa.StringArray:
        marker = _MarkerArrays(
            self.splitter.arrays, self.ranker.arrays(SPLIT.names or ()), known.vocabulary.marked_utf8
        )
        given = marker, known.arrays, queries.arrays, utf8(plain), utf8(pc.utf8_lower(plain))
        return CandidateList.of(SPLIT, len(queries), _list_marked, *given).strings()


class _MarkerArrays(NamedTuple):
    splitter: SplitterArrays
    ranker: RankerArrays
    seen: Utf8  # [the vocabulary's rows]; empty where training gave no marks


@compiled_in_place
def _list_splits(
    found: CandidateList,
    splitter: SplitterArrays,
    known: KnownArrays,
    remainders: Utf8,
    after: Ints,
    rows: Ints,
    queries: QueryArrays,
    lower: Utf8,
) -> None:
    """The ways to cut each remainder. `rows` point into the queries and their lemmas."""
    for i, row in enumerate(rows):
        hints, minor = _hints(queries, row, string_at(lower, row))
        remainder = Remainder(string_at(remainders, i), queries.records[row].upos, hints, minor, after[i])
        propose_splits(found, i, remainder, splitter, known)


@compiled_in_place
def _list_marked(
    found: CandidateList,
    marker: _MarkerArrays,
    known: KnownArrays,
    queries: QueryArrays,
    plain: Utf8,
    lower: Utf8,
) -> None:
    """One candidate for each query: its lemma as training marked it, or else as the ranker does."""
    for row in range(len(queries.records)):
        lemma, upos = string_at(plain, row), queries.records[row].upos
        spelling, marked = hash_of(lemma), lemma[:0]
        for seen in find(known.lemmas, hash_of(string_at(lower, row))):
            if (seen.upos == upos) & (seen.spelling == spelling):
                marked = string_at(marker.seen, seen.row)
        if len(marked):
            add_spelling(found, row, marked, marked[:0])
        else:
            hints, minor = _hints(queries, row, string_at(lower, row))
            _add_marked(found, row, Remainder(lemma, upos, hints, minor, 0), marker, known)


@helper
def _add_marked(
    found: CandidateList, row: int, lemma: Remainder, marker: _MarkerArrays, known: KnownArrays
) -> None:
    """The list's free room serves for each round's splits, and its last three quarters for the text."""
    edits, first, room = marker.splitter.edits, found.sizes[0], (len(found.text) - found.sizes[1]) // 4
    left, lower, right = found.text[-3 * room :], found.text[-2 * room :], found.text[-room:]
    if 2 * len(lemma.text) >= room:
        raise BufferError
    # What is left to mark is left[:length], and the parts that follow it are right[start:].
    length, start, after = put(left, 0, lemma.text), room, 0
    for _ in range(_MOST_MARKS):
        for i in range(length):
            lower[i] = left[i] + _TO_LOWER * (_A <= left[i] <= _Z)
        remainder = Remainder(lower[:length], lemma.upos, lemma.hints, lemma.minor_hints, after)
        propose_splits(found, row, remainder, marker.splitter, known)
        split, found.sizes[0] = _best(found, first, marker.ranker), first
        if not split.edit:
            break
        ending, after = string_at(edits.adds, split.edit), edits.kinds[split.edit]
        if length + len(ending) >= start:
            raise BufferError
        start -= 1 + length - split.at
        right[start] = after
        put(right, start + 1, left[split.at : length])
        length = put(left, split.at - edits.cuts[split.edit], ending)
    add_spelling(found, row, left[:length], right[start:])


@helper
def _best(found: CandidateList, first: int, ranker: RankerArrays) -> Records:
    """Among the candidates from this one on."""
    best, highest = first, -np.inf
    for i in range(first, first + len(rivals(found, first))):
        value = score(ranker, found.rows[i])
        if value > highest:
            best, highest = i, value
    return found.records[best]


@helper
def _hints(queries: QueryArrays, row: int, lower: Bytes) -> tuple[Any, Any]:
    """The marks of an analysis with this lemma, the selected one first; or else of the selected one."""
    query = queries.records[row]
    if query.selected < 0:
        return np.uint64(0), np.uint64(0)
    chosen = int(np.int64(query.selected))
    if not are_equal(string_at(queries.lemmas, chosen), lower):
        for number in range(query.end - 1, query.first - 1, -1):
            chosen = number if are_equal(string_at(queries.lemmas, number), lower) else chosen
    return queries.analyses[chosen].marks, queries.analyses[chosen].minor_marks


def _steps(lemma: MarkedLemma) -> Iterator[tuple[str, int, int, SuffixEdit]]:
    """Each remainder of a lemma, the mark after it, and where and how it is cut."""
    for last in range(len(lemma.parts)):
        before, part = "".join(part.plain for part in lemma.parts[:last]), lemma.parts[last]
        previous = lemma.parts[last - 1]
        edit = (
            SuffixEdit.between(previous.plain, previous.marked, ord(previous.mark)) if last else SuffixEdit()
        )
        yield before + part.marked, ord(part.mark or "\0"), len(before.encode()), edit
