"""The third step: the marks of a lemma that training did not see, found from its last part to its first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from morphray.models.batch import Ints, ranges
from morphray.models.lemmatizers.gold import Gold, Lemma
from morphray.models.lemmatizers.hashing import Counts, Hashes, Text, hashes, paired
from morphray.models.lemmatizers.queries import Queries
from morphray.models.lemmatizers.ranker import Choices, Column, Lesson, Ranker, magnitude
from morphray.models.lemmatizers.rules import Edit, Edits, Rules
from morphray.models.lemmatizers.vocabulary import Known

_MOST_MARKS = 5
_SHORTEST_LISTED = 4
"""A word list has too many shorter strings for them to suggest a part."""


class _Rests(NamedTuple):
    """Lemmas, or what is left of them once their last parts are taken off."""

    strings: pa.StringArray
    upos: Ints
    hints: Hashes
    """Bit i is set if the analyser has a mark before byte i."""
    minor_hints: Hashes
    """The same, for marks other than the first of the config."""
    after: Ints
    """The mark that follows, or 0."""

    def take(self, rows: Ints) -> "_Rests":
        return _Rests(*(column.take(rows) for column in self))


class _Cuts(NamedTuple):
    """A rest's last part starts at byte `at`, and an edit joins it to what goes before. Edit 0 is no cut."""

    at: Ints
    edits: Ints


@dataclass(frozen=True)
class Joints:
    """How training cut its lemmas."""

    edits: Edits
    """An edit's kind is its mark, as a byte."""
    rules: Rules
    heads: Counts
    modifiers: Counts

    @classmethod
    def train(cls, rests: _Rests, cuts: _Cuts, edits: Edits) -> Self:
        rows = np.flatnonzero(cuts.edits)
        text, numbers = Text(rests.strings.take(rows)), cuts.edits[rows]
        at = text.starts + cuts.at[rows]
        before, heads = (pc.utf8_lower(text.slices(*span)) for span in ((text.starts, at), (at, text.ends)))
        modifiers = pc.utf8_lower(edits.apply(numbers, text, text.starts, at))
        rules = Rules.train(before, np.zeros_like(rows), numbers, edits)
        return cls(edits, rules, Counts.of(hashes(heads)), Counts.of(hashes(modifiers)))

    @cached_property
    def marks(self) -> pa.StringArray:
        return pa.array([chr(kind) if kind else "" for kind in self.edits.kinds], pa.string())

    def propose(self, rests: _Rests, known: Known) -> tuple[_Cuts, Choices]:
        text = Text(rests.strings)
        lower = Text(pc.ascii_lower(rests.strings))  # keeps every byte in its place
        owners, at = self._places(lower, rests.hints, known)
        matches = self.rules.match(lower, lower.starts[owners], at, np.zeros_like(at), 3)
        spans, edits = matches.spans, matches.edits
        first = np.unique(spans * len(self.edits.cuts) + edits, return_index=True)[1]
        stops = at[spans[first]] - self.edits.cuts[edits[first]]
        first = first[(stops > text.starts[owners[spans[first]]]) & text.splits(stops)]
        whole = np.arange(len(rests.upos))
        order = np.argsort(np.append(whole, owners[spans[first]]), stable=True)
        groups, at, edits, strengths = (
            np.append(uncut, cut)[order]
            for uncut, cut in (
                (whole, owners[spans[first]]),
                (lower.starts, at[spans[first]]),
                (0 * whole, edits[first]),
                (0 * whole, matches.strengths[first]),
            )
        )
        cuts = _Cuts(at - lower.starts[groups], edits)
        return cuts, Choices.of(groups, self._describe(rests, lower, groups, cuts, strengths, known))

    def _places(self, text: Text, hints: Hashes, known: Known) -> tuple[Ints, Ints]:
        """Where a last part may start: at the analyser's marks, after a hyphen, and where a known word does."""
        owners, at = (
            np.repeat(np.arange(len(hints)), text.lengths - 1),
            ranges(text.starts + 1, text.lengths - 1),
        )
        owners, at = owners[text.splits(at)], at[text.splits(at)]
        offsets, ends = at - text.starts[owners], text.ends[owners]
        heads = text.spans(at, ends)
        likely = (hints[owners] >> offsets.astype(np.uint64) & 1 > 0) | (text.bytes[at - 1] == ord("-"))
        likely |= (offsets > 1) & (self.heads[heads] > 0)
        words = known.vocabulary.index.join(heads)[0]
        likely[words] |= (offsets[words] > 1) & (ends[words] - at[words] > 2)
        if known.wordlist:
            rest = np.flatnonzero(~likely & (offsets > 2) & (ends - at >= _SHORTEST_LISTED))
            likely[rest] = known.wordlist.has(text.slices(at[rest], ends[rest]))
        return owners[likely], at[likely]

    def _describe(
        self, rests: _Rests, text: Text, groups: Ints, cuts: _Cuts, strengths: Ints, known: Known
    ) -> list[Sequence[Column]]:
        """With no cut, the head is the whole rest."""
        starts, ends, upos, after = (
            text.starts[groups],
            text.ends[groups],
            rests.upos[groups],
            rests.after[groups],
        )
        at, edit, mark = starts + cuts.at, cuts.edits, self.edits.kinds[cuts.edits]
        head, modifier = text.spans(at, ends), self.edits.hashes(edit, text, starts, at)
        head_size, size = np.minimum(ends - at, 12), np.minimum(cuts.at, 8)
        hints = rests.hints[groups] & (np.uint64(1) << (ends - starts).astype(np.uint64)) - np.uint64(1)
        hints >>= cuts.at.astype(np.uint64)
        hinted = (hints & 1) + 2 * np.minimum(np.bitwise_count(hints >> 1), 2)
        hinted += 8 * (rests.minor_hints[groups] >> cuts.at.astype(np.uint64) & 1)
        as_head, head_as_modifier = magnitude(self.heads[head]), magnitude(self.modifiers[head])
        as_modifier = magnitude(self.modifiers[modifier])
        head_as_upos, head_as_any = map(magnitude, known.vocabulary.frequencies(head, upos))
        as_lemma = magnitude(known.vocabulary.frequencies(modifier, upos)[1])
        head_listed = listed = whole_listed = np.zeros(len(groups), bool)
        if known.wordlist:
            head_listed = known.wordlist.has(text.slices(at, ends))
            listed = known.wordlist.has(self.edits.apply(edit, text, starts, at))
            whole_listed = head_listed[edit == 0][groups]
        tail, last = text.endings(4)[groups], text.spans(np.maximum(at - 3, starts), at)
        hyphened = text.bytes[at - (edit > 0)] == ord("-")
        return [
            (mark, hinted, after),
            (mark, hinted, after, upos),
            (mark, head, after > 0),
            (mark, head, upos, hinted),
            (mark, modifier),
            (mark, modifier, hinted, upos),
            (mark, last, hinted & 9),
            (mark, text.spans(np.maximum(at - 2, starts), np.minimum(at + 3, ends))),
            (mark, tail, upos, after > 0),
            (mark, tail, head_size, hinted),
            (mark, as_head, hinted, after > 0),
            (mark, head_as_modifier, hinted, after > 0),
            (mark, as_modifier, hinted & 9),
            (mark, head_as_upos, head_as_any > 0, after > 0),
            (mark, as_lemma, as_modifier > 0, edit > 1),
            (mark, head_size, head_listed, after > 0),
            (mark, size, listed),
            (mark, listed, head_listed, whole_listed, upos),
            (mark, as_lemma + as_modifier > 0, as_head + head_as_any > 0, listed, head_listed),
            (edit, upos, hyphened),
            (edit, last),
            (strengths,),
        ]


@dataclass(frozen=True)
class Marker:
    joints: Joints
    ranker: Ranker

    @classmethod
    def train(cls, gold: Gold, folds: Sequence[Known]) -> Self:
        """From each distinct marked lemma once."""
        upos, hints = gold.queries.upos, _hints(gold.queries, hashes(pc.utf8_lower(gold.plain)))
        marked = np.flatnonzero([lemma.has_marks for lemma in gold.lemmas])
        keys = paired(hashes([gold.lemmas[row].marked for row in marked]), upos[marked])
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        steps = [(i, *step) for i, row in enumerate(marked[first]) for step in _steps(gold.lemmas[row])]
        owners, after, at = (np.array([step[i] for step in steps], np.int64) for i in (0, 2, 3))
        edits, numbers = Edits.number(step[4] for step in steps)
        examples = marked[first[owners]]
        rests = _Rests(
            pa.array([step[1] for step in steps], pa.string()), upos[examples], *hints[:, examples], after
        )
        lessons = []
        for known, (outside, _) in zip(folds, gold.splits(), strict=True):
            is_seen = (np.bincount(inverse, outside[marked]) > 0)[owners]
            seen, new = np.flatnonzero(is_seen), np.flatnonzero(~is_seen)
            joints = Joints.train(rests.take(seen), _Cuts(at[seen], numbers[seen]), edits)
            cuts, choices = joints.propose(rests.take(new), known)
            right = (cuts.at == at[new][choices.groups]) & (cuts.edits == numbers[new][choices.groups])
            lessons.append(Lesson(choices, right, np.ones_like(new)))
        return cls(Joints.train(rests, _Cuts(at, numbers), edits), Ranker.train(lessons))

    def __call__(
        self, queries: Queries, plain: pa.StringArray, lower: Hashes, known: Known
    ) -> pa.StringArray:
        keys, hints = hashes(plain), _hints(queries, lower)
        seen, markings = known.vocabulary.markings(keys, lower, queries.upos)
        sources = np.full(len(plain), -1)
        sources[seen] = np.arange(len(seen))
        new = np.flatnonzero(sources < 0)
        _, first, inverse = np.unique(
            reduce(paired, (keys, *hints, queries.upos))[new], return_index=True, return_inverse=True
        )
        sources[new] = len(seen) + inverse
        rests = _Rests(plain, queries.upos, *hints, np.zeros(len(plain), np.int64)).take(new[first])
        return pa.concat_arrays([markings, self._mark(rests, known, _MOST_MARKS)]).take(sources)

    def _mark(self, rests: _Rests, known: Known, most: int) -> pa.StringArray:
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
