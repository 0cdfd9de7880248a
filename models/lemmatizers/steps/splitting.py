"""The places where a lemma may be cut before its last part, with the evidence for each."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints, ranges
from morphray.models.base.hashing import HashCounts, HashedStrings, Hashes, hashes
from morphray.models.lemmatizers.ranker.loglinear import CandidateFeatures, magnitude
from morphray.models.lemmatizers.ranker.suffix_rules import EditTable, SuffixRules
from morphray.models.lemmatizers.vocabulary import KnownWords

_ENOUGH = 4
_SHORTEST_LISTED = 4
"""A word list has too many shorter strings for them to suggest a part."""
_STARTS_PART = np.array([bytes([byte]).isalpha() or byte >= 0xC0 for byte in range(256)])
_ENDS_PART = np.array([bytes([byte]).isalnum() or byte >= 0x80 or byte == ord("-") for byte in range(256)])
TEMPLATES = (
    "mark hinted next_mark",
    "mark hinted next_mark upos",
    "mark head inner",
    "mark head upos hinted",
    "mark modifier",
    "mark modifier hinted upos",
    "mark before_cut hinted_here",
    "mark around_cut",
    "mark ending4 upos inner",
    "mark ending4 head_length hinted",
    "mark head_count hinted inner",
    "mark head_as_modifier hinted inner",
    "mark modifier_count hinted_here",
    "mark head_as_upos head_is_lemma inner",
    "mark modifier_as_lemma modifier_seen later_edit",
    "mark head_length head_listed inner",
    "mark modifier_length modifier_listed",
    "mark modifier_listed head_listed whole_listed upos",
    "mark modifier_known head_known modifier_listed head_listed",
    "edit upos hyphenated",
    "edit before_cut",
    "rule",
)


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


class CompoundSplits(NamedTuple):
    """The last part starts at byte `at`, and an edit joins it to what goes before. Edit 0 is no cut."""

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
    def train(cls, remainders: Remainders, cuts: CompoundSplits, edits: EditTable) -> Self:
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

    def propose(self, remainders: Remainders, known: KnownWords) -> tuple[CompoundSplits, CandidateFeatures]:
        """The ways to cut each remainder, the first of which is not to."""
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
        offsets, edits, strengths = (
            np.append(uncut, column[kept])[order] for column in (at - text.starts[owners], edits, strengths)
        )
        groups, cuts = groups[order], CompoundSplits(offsets, edits)
        return cuts, self._describe(remainders, text, groups, cuts, strengths, known)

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
        cuts: CompoundSplits,
        strengths: Ints,
        known: KnownWords,
    ) -> CandidateFeatures:
        """The head is what follows the cut, and the modifier the rest. With no cut, all is head."""
        starts, ends, upos = text.starts[groups], text.ends[groups], remainders.upos[groups]
        at, edit = starts + cuts.at, cuts.edits
        head, modifier = text.spans(at, ends), self.edits.hashes(edit, text, starts, at)
        # The analyser's marks from the cut on. Bit 0: at the cut; 1 and 2: how many later; 3: a minor one.
        hints = remainders.hints[groups] & (np.uint64(1) << (ends - starts).astype(np.uint64)) - np.uint64(1)
        hints >>= cuts.at.astype(np.uint64)
        hinted = (hints & 1) + 2 * np.minimum(np.bitwise_count(hints >> 1), 2)
        hinted += 8 * (remainders.minor_hints[groups] >> cuts.at.astype(np.uint64) & 1)
        head_count, modifier_count = magnitude(self.heads[head]), magnitude(self.modifiers[modifier])
        head_as_upos, head_as_lemma = known.vocabulary.frequencies(head, upos)
        modifier_as_lemma = magnitude(known.vocabulary.frequencies(modifier, upos)[1])
        head_listed = modifier_listed = np.zeros(len(groups), bool)
        if known.wordlist:
            head_listed = known.wordlist.has(text.slices(at, ends))
            modifier_listed = known.wordlist.has(self.edits.apply(edit, text, starts, at))
        return CandidateFeatures.of(
            groups,
            edit == 0,
            upos=upos,
            edit=edit,
            later_edit=edit > 1,
            rule=strengths,
            mark=self.edits.kinds[edit],
            next_mark=remainders.after[groups],
            inner=remainders.after[groups] > 0,
            hinted=hinted,
            hinted_here=hinted & 0b1001,
            hyphenated=text.bytes[at - (edit > 0)] == ord("-"),
            before_cut=text.spans(np.maximum(at - 3, starts), at),
            around_cut=text.spans(np.maximum(at - 2, starts), np.minimum(at + 3, ends)),
            ending4=text.endings(4)[groups],
            whole_listed=head_listed[edit == 0][groups],
            head=head,
            head_length=np.minimum(ends - at, 12),
            head_count=head_count,
            head_as_modifier=magnitude(self.modifiers[head]),
            head_as_upos=magnitude(head_as_upos),
            head_is_lemma=head_as_lemma > 0,
            head_known=head_count + head_as_lemma > 0,
            head_listed=head_listed,
            modifier=modifier,
            modifier_length=np.minimum(cuts.at, 8),
            modifier_count=modifier_count,
            modifier_seen=modifier_count > 0,
            modifier_as_lemma=modifier_as_lemma,
            modifier_known=modifier_as_lemma + modifier_count > 0,
            modifier_listed=modifier_listed,
        )
