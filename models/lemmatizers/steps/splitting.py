"""The places where a lemma may be cut before its last part, with the evidence for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints, ranges
from morphray.models.lemmatizers.ranker.hashing import HashCounts, HashedStrings, Hashes, hashes
from morphray.models.lemmatizers.ranker.loglinear import CandidateFeatures, Column, magnitude
from morphray.models.lemmatizers.ranker.suffix_rules import EditTable, SuffixRules
from morphray.models.lemmatizers.vocabulary import KnownWords

_ENOUGH = 4
_SHORTEST_LISTED = 4
"""A word list has too many shorter strings for them to suggest a part."""
_STARTS_PART = np.array([bytes([byte]).isalpha() or byte >= 0xC0 for byte in range(256)])
_ENDS_PART = np.array([bytes([byte]).isalnum() or byte >= 0x80 or byte == ord("-") for byte in range(256)])


class Remainders(NamedTuple):
    """Lemmas, or what is left of them once their last parts are taken off."""

    strings: pa.StringArray
    upos: Ints
    hints: Hashes
    """Bit i is set if the analyser has a mark before byte i."""
    minor_hints: Hashes
    """The same, for marks other than the first of the config."""
    after: Ints
    """The mark that follows, or 0."""

    def take(self, rows: Ints) -> "Remainders":
        columns = self.upos[rows], self.hints[rows], self.minor_hints[rows], self.after[rows]
        return Remainders(self.strings.take(rows), *columns)


class Splits(NamedTuple):
    """A rest's last part starts at byte `at`, and an edit joins it to what goes before. Edit 0 is no cut."""

    at: Ints
    edits: Ints


@dataclass(frozen=True)
class CompoundSplitter:
    """How training cut its lemmas."""

    edits: EditTable
    """An edit's kind is its mark, as a byte."""
    rules: SuffixRules
    heads: HashCounts
    modifiers: HashCounts

    @classmethod
    def train(cls, remainders: Remainders, cuts: Splits, edits: EditTable) -> Self:
        rows = np.flatnonzero(cuts.edits)
        text, numbers = HashedStrings(remainders.strings.take(rows)), cuts.edits[rows]
        at = text.starts + cuts.at[rows]
        before, heads = (pc.utf8_lower(text.slices(*span)) for span in ((text.starts, at), (at, text.ends)))
        modifiers = pc.utf8_lower(edits.apply(numbers, text, text.starts, at))
        rules = SuffixRules.train(before, np.zeros_like(rows), numbers, edits)
        return cls(edits, rules, HashCounts.of(hashes(heads)), HashCounts.of(hashes(modifiers)))

    @cached_property
    def marks(self) -> pa.StringArray:
        return pa.array([chr(kind) if kind else "" for kind in self.edits.kinds], pa.string())

    def propose(self, remainders: Remainders, known: KnownWords) -> tuple[Splits, CandidateFeatures]:
        """The ways to cut each rest, the first of which is not to."""
        text = HashedStrings(pc.ascii_lower(remainders.strings))  # keeps every byte in its place
        owners, at = self._places(text, remainders.hints, known)
        places, edits, strengths, _ = self.rules.match(
            text, text.starts[owners], at, np.zeros_like(at), _ENOUGH
        )
        owners, at = owners[places], at[places]
        kept = np.unique(places * len(self.edits.cuts) + edits, return_index=True)[1]
        kept = kept[self.edits.possible(edits[kept], text, text.starts[owners[kept]], at[kept])]
        groups = np.append(np.arange(len(remainders.upos)), owners[kept])
        order, uncut = np.argsort(groups, stable=True), np.zeros(len(remainders.upos), np.int64)
        offsets = at - text.starts[owners]
        offsets, edits, strengths = (
            np.append(uncut, column[kept])[order] for column in (offsets, edits, strengths)
        )
        groups, cuts = groups[order], Splits(offsets, edits)
        templates = self._describe(remainders, text, groups, cuts, strengths, known)
        return cuts, CandidateFeatures.of(groups, templates, edits == 0)

    def _places(self, text: HashedStrings, hints: Hashes, known: KnownWords) -> tuple[Ints, Ints]:
        """Where a last part may start: at the analyser's marks, after a hyphen, at a known word."""
        owners = np.repeat(np.arange(len(hints)), text.lengths - 1)
        at = ranges(text.starts + 1, text.lengths - 1)
        inside = _ENDS_PART[text.bytes[at - 1]] & _STARTS_PART[text.bytes[at]]
        owners, at = owners[inside], at[inside]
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
        self,
        remainders: Remainders,
        text: HashedStrings,
        groups: Ints,
        cuts: Splits,
        strengths: Ints,
        known: KnownWords,
    ) -> list[Sequence[Column]]:
        """With no cut, the head is the whole rest."""
        starts, ends, upos, after = (
            text.starts[groups],
            text.ends[groups],
            remainders.upos[groups],
            remainders.after[groups],
        )
        at, edit, mark = starts + cuts.at, cuts.edits, self.edits.kinds[cuts.edits]
        head, modifier = text.spans(at, ends), self.edits.hashes(edit, text, starts, at)
        head_size, size = np.minimum(ends - at, 12), np.minimum(cuts.at, 8)
        hints = remainders.hints[groups] & (np.uint64(1) << (ends - starts).astype(np.uint64)) - np.uint64(1)
        hints >>= cuts.at.astype(np.uint64)
        hinted = (hints & 1) + 2 * np.minimum(np.bitwise_count(hints >> 1), 2)
        hinted += 8 * (remainders.minor_hints[groups] >> cuts.at.astype(np.uint64) & 1)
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
