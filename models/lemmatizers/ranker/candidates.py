"""Candidates, as compiled functions list them: a record of small numbers for each, and its spelling.

All the fields of a record are columns that a ranker's templates may name.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from morphray.models.base.arrays import Bytes, Ints, Records
from morphray.models.base.compiled import helper, view_helper
from morphray.models.base.strings import are_equal, gather, put, to_arrow
from morphray.models.lemmatizers.ranker.loglinear import CandidateFeatures

_USUAL_CANDIDATES, _USUAL_BYTES = 8, 16


def candidate_record(fields: str) -> np.dtype[np.void]:
    """With these fields, which spaces divide, and those that every candidate has."""
    names = f"group prior start end is_kept {fields}".split()
    return np.dtype([(name, np.uint32) for name in names], align=True)


class CandidateList(NamedTuple):
    records: Records  # `start` and `end` point into text
    rows: NDArray[np.uint32]  # [candidates, fields]: the same memory
    text: Bytes
    sizes: Ints  # how many records and bytes are in use

    @classmethod
    def of(cls, record: np.dtype[np.void], n_groups: int, fill: Callable[..., None], *arguments: Any) -> Self:
        """`fill` gets an empty list and the arguments. If it runs out of room, it gets a longer one."""
        room = _USUAL_CANDIDATES * (n_groups + 8)
        while True:
            records, text = np.empty(room, record), np.empty(_USUAL_BYTES * room, np.uint8)
            found = cls(records, records.view(np.uint32).reshape(room, -1), text, np.zeros(2, np.int64))
            try:
                fill(found, *arguments)
            except BufferError:
                room *= 4
            else:
                return cls(records[: found.sizes[0]], found.rows[: found.sizes[0]], text, found.sizes)

    @property
    def features(self) -> CandidateFeatures:
        return CandidateFeatures(self.records.dtype.names, self.rows)

    def strings(self, rows: Ints | slice = slice(None)) -> pa.StringArray:
        return to_arrow(gather(self.text, self.records["start"][rows], self.records["end"][rows]))


@helper
def add(found: CandidateList, group: int) -> Records:
    """A new candidate, whose other fields are 0."""
    if found.sizes[0] == len(found.records):
        raise BufferError
    candidate = found.records[found.sizes[0]]
    for field in range(found.rows.shape[1]):
        found.rows[found.sizes[0], field] = 0
    candidate.group, found.sizes[0] = group, found.sizes[0] + 1
    return candidate


@helper
def add_spelling(found: CandidateList, group: int, stem: Bytes, ending: Bytes) -> int:
    """The number of the last group's candidate that is spelt so, which is added if it is new."""
    start, end = found.sizes[1], found.sizes[1] + len(stem) + len(ending)
    if end > len(found.text):
        raise BufferError
    put(found.text, put(found.text, start, stem), ending)
    for row in range(found.sizes[0] - 1, -1, -1):
        if found.records[row].group != group:
            break
        if are_equal(spelling_of(found, found.records[row]), found.text[start:end]):
            return row
    candidate = add(found, group)
    candidate.start, candidate.end, found.sizes[1] = start, end, end
    return int(found.sizes[0] - 1)


@view_helper
def spelling_of(found: CandidateList, candidate: Records) -> Bytes:
    return found.text[candidate.start : candidate.end]


@view_helper
def rivals(found: CandidateList, first: int) -> Records:
    """The candidates from this one on; or none if it is alone, and so needs no features."""
    return found.records[first : found.sizes[0] if found.sizes[0] > first + 1 else first]


@helper
def drop_unkept(found: CandidateList, first: int) -> None:
    """Among the candidates from this one on."""
    end, found.sizes[0] = found.sizes[0], first
    for row in range(first, end):
        if found.records[row].is_kept:
            found.records[found.sizes[0]] = found.records[row]
            found.sizes[0] += 1
