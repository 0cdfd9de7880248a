"""The third step: the marks of a lemma that training did not see, found from its last part to its first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from morphray.models.lemmatizers.gold import Gold, Lemma
from morphray.models.lemmatizers.hashing import Hashes, Text, hashes, paired
from morphray.models.lemmatizers.joints import Cuts, Joints, Rests
from morphray.models.lemmatizers.queries import Queries
from morphray.models.lemmatizers.ranker import Lesson, Ranker
from morphray.models.lemmatizers.rules import Edit, Edits
from morphray.models.lemmatizers.vocabulary import Known

_MOST_MARKS = 5


@dataclass(frozen=True)
class Marker:
    joints: Joints
    ranker: Ranker

    @classmethod
    def train(cls, gold: Gold, folds: Sequence[Known]) -> Self:
        """From each distinct marked lemma once."""
        upos, (hints, minor) = gold.queries.upos, _hints(gold.queries, hashes(pc.utf8_lower(gold.plain)))
        marked = np.flatnonzero([lemma.has_marks for lemma in gold.lemmas])
        keys = paired(hashes([gold.lemmas[row].marked for row in marked]), upos[marked])
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        steps = [(i, *step) for i, row in enumerate(marked[first]) for step in _steps(gold.lemmas[row])]
        owners, after, at = (np.array([step[i] for step in steps], np.int64) for i in (0, 2, 3))
        edits, numbers = Edits.number(step[4] for step in steps)
        examples = marked[first[owners]]
        rests = Rests(
            pa.array([step[1] for step in steps], pa.string()),
            upos[examples],
            hints[examples],
            minor[examples],
            after,
        )
        lessons = []
        for known, (outside, _) in zip(folds, gold.splits(), strict=True):
            is_seen = (np.bincount(inverse, outside[marked]) > 0)[owners]
            seen, new = np.flatnonzero(is_seen), np.flatnonzero(~is_seen)
            joints = Joints.train(rests.take(seen), Cuts(at[seen], numbers[seen]), edits)
            cuts, choices = joints.propose(rests.take(new), known)
            right = (cuts.at == at[new][choices.groups]) & (cuts.edits == numbers[new][choices.groups])
            lessons.append(Lesson(choices, right, np.ones_like(new)))
        return cls(Joints.train(rests, Cuts(at, numbers), edits), Ranker.train(lessons))

    def __call__(
        self, queries: Queries, plain: pa.StringArray, lower: Hashes, known: Known
    ) -> pa.StringArray:
        keys, (hints, minor) = hashes(plain), _hints(queries, lower)
        seen, markings = known.vocabulary.markings(keys, lower, queries.upos)
        sources = np.full(len(plain), -1)
        sources[seen] = np.arange(len(seen))
        new = np.flatnonzero(sources < 0)
        _, first, inverse = np.unique(
            paired(paired(paired(keys, hints), minor), queries.upos)[new],
            return_index=True,
            return_inverse=True,
        )
        sources[new] = len(seen) + inverse
        rests = Rests(plain, queries.upos, hints, minor, np.zeros(len(plain), np.int64)).take(new[first])
        return pa.concat_arrays([markings, self._mark(rests, known, _MOST_MARKS)]).take(sources)

    def _mark(self, rests: Rests, known: Known, most: int) -> pa.StringArray:
        if not most or not len(rests.strings):
            return rests.strings
        cuts, choices = self.joints.propose(rests, known)
        best = self.ranker.best(choices)
        is_cut: NDArray[np.bool_] = cuts.edits[best] > 0
        rests_cut, edits = rests.take(np.flatnonzero(is_cut)), cuts.edits[best[is_cut]]
        text = Text(rests_cut.strings)
        at = text.starts + cuts.at[best[is_cut]]
        before = rests_cut._replace(
            strings=self.joints.edits.apply(edits, text, text.starts, at),
            after=self.joints.edits.kinds[edits],
        )
        parts = self._mark(before, known, most - 1), self.joints.marks.take(edits), text.slices(at, text.ends)
        return pc.replace_with_mask(rests.strings, pa.array(is_cut), pc.binary_join_element_wise(*parts, ""))


def _hints(queries: Queries, lower: Hashes) -> Hashes:
    """The marks of an analysis with this lemma, or else of the fitting one."""
    offers, (owners, analyses) = queries.offers, queries.analyses
    same = offers.lower.hashes[offers.lemmas[analyses]] == lower[owners]
    fits = analyses == queries.fitting[owners]
    hints = np.zeros((2, len(queries)), np.uint64)
    for chosen in (fits, same, same & fits):
        rows = np.flatnonzero(chosen)
        rows = rows[np.diff(owners[rows], prepend=-1) != 0]
        hints[:, owners[rows]] = offers.joints[:, offers.lemmas[analyses[rows]]]
    return hints


def _steps(lemma: Lemma) -> Iterator[tuple[str, int, int, Edit]]:
    """Each rest of a lemma, the mark after it, and where and how it is cut."""
    for last in range(len(lemma.parts)):
        before, part = "".join(part.plain for part in lemma.parts[:last]), lemma.parts[last]
        joint = lemma.parts[last - 1]
        edit = Edit.between(joint.plain, joint.marked, ord(joint.mark)) if last else Edit()
        yield before + part.marked, ord(part.mark or "\0"), len(before.encode()), edit
