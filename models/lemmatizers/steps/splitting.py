"""The places where a lemma may be cut before its last part, with the evidence for each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Bytes, Ints, Records
from morphray.models.base.compiled import helper
from morphray.models.base.hashing import (
    HashCounts,
    HashedStrings,
    HashIndex,
    count_of,
    find,
    hash_before,
    hash_of,
    hashes,
)
from morphray.models.base.strings import string_at
from morphray.models.lemmatizers.ranker.candidates import CandidateList, add, candidate_record, rivals
from morphray.models.lemmatizers.ranker.loglinear import magnitude_of
from morphray.models.lemmatizers.ranker.suffix_rules import (
    EditArrays,
    EditTable,
    SuffixRules,
    can_edit,
    match,
    strength_of,
)
from morphray.models.lemmatizers.vocabulary import KnownArrays, frequencies

_HYPHEN = ord("-")
_ENOUGH = 4
_SHORTEST_LISTED = 4
"""A word list has too many shorter strings for them to suggest a part."""
_STARTS_PART = np.array([bytes([byte]).isalpha() or byte >= 0xC0 for byte in range(256)])
_ENDS_PART = np.array([bytes([byte]).isalnum() or byte >= 0x80 or byte == _HYPHEN for byte in range(256)])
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
SPLIT = candidate_record("""
    at edit upos later_edit rule mark next_mark inner hinted hinted_here hyphenated before_cut around_cut
    ending4 whole_listed head head_length head_count head_as_modifier head_as_upos head_is_lemma head_known
    head_listed modifier modifier_length modifier_count modifier_seen modifier_as_lemma modifier_known
    modifier_listed
""")
"""The last part starts at byte `at`, and an edit joins it to what goes before. Edit 0 is no cut."""


class Remainder(NamedTuple):
    """A lemma, or what is left of it once its last parts are taken off."""

    text: Bytes
    """With its ASCII letters in lower case, which keeps every byte in its place."""
    upos: Any
    hints: Any
    """Bit i is set if the analyser has a mark before byte i."""
    minor_hints: Any
    """The same, for marks other than the first of the config."""
    after: int
    """The mark that follows, or 0."""


class SplitterArrays(NamedTuple):
    edits: EditArrays
    rules: HashIndex
    heads: HashIndex
    modifiers: HashIndex


@dataclass(frozen=True)
class CompoundSplitter:
    """How training cut its lemmas."""

    edits: EditTable
    """An edit's kind is its mark, as a byte."""
    rules: SuffixRules
    heads: HashCounts
    modifiers: HashCounts

    @classmethod
    def train(cls, remainders: pa.StringArray, at: Ints, numbers: Ints, edits: EditTable) -> Self:
        """From where each remainder is cut, and the number of its edit."""
        rows = np.flatnonzero(numbers)
        text, numbers = HashedStrings(remainders.take(rows)), numbers[rows]
        at = text.starts + at[rows]
        before, heads = (pc.utf8_lower(text.slices(*span)) for span in ((text.starts, at), (at, text.ends)))
        stems = text.slices(text.starts, at - edits.cuts[numbers])
        modifiers = pc.utf8_lower(pc.binary_join_element_wise(stems, edits.adds.take(numbers), ""))
        rules = SuffixRules.train(before, np.zeros_like(rows), numbers, edits)
        return cls(edits, rules, HashCounts.of(hashes(heads)), HashCounts.of(hashes(modifiers)))

    @cached_property
    def arrays(self) -> SplitterArrays:
        return SplitterArrays(self.edits.arrays, self.rules.index, self.heads.index, self.modifiers.index)


@helper
def propose_splits(
    found: CandidateList, group: int, remainder: Remainder, splitter: SplitterArrays, known: KnownArrays
) -> None:
    """Add the ways to cut a remainder, the first of which is not to."""
    text, first = remainder.text, found.sizes[0]
    add(found, group)
    for at in range(1, len(text)):
        if not (_ENDS_PART[text[at - 1]] and _STARTS_PART[text[at]]):
            continue
        if not _may_start_head(remainder, at, splitter.heads, known):
            continue
        first_here, length = found.sizes[0], at + 1
        for n_longer in range(_ENOUGH):
            rules, length = match(splitter.rules, text[:at], 0, length)
            for rule in rules:
                is_new = can_edit(splitter.edits, rule.edit, text[:at])
                for other in found.records[first_here : found.sizes[0]]:
                    is_new &= other.edit != rule.edit
                if is_new:
                    split = add(found, group)
                    split.at, split.edit, split.rule = at, rule.edit, strength_of(rule, n_longer)
    for split in rivals(found, first):
        _describe(split, remainder, splitter, known)
        split.whole_listed = found.records[first].head_listed


@helper
def _may_start_head(remainder: Remainder, at: int, heads: HashIndex, known: KnownArrays) -> bool:
    """A last part may start at the analyser's marks, after a hyphen, and at a known word."""
    if _bit(remainder.hints, at) or remainder.text[at - 1] == _HYPHEN:
        return True
    head, length = hash_of(remainder.text[at:]), len(remainder.text) - at
    if at > 1 and (count_of(heads, head) > 0 or (length > 2 and len(find(known.lemmas, head)) > 0)):
        return True
    return at > 2 and length >= _SHORTEST_LISTED and count_of(known.capitals, head) > 0


@helper
def _describe(c: Records, remainder: Remainder, splitter: SplitterArrays, known: KnownArrays) -> None:
    """The head is what follows the cut, and the modifier the rest. With no cut, all is head."""
    text, at, edit, edits = remainder.text, int(np.int64(c.at)), np.int64(c.edit), splitter.edits
    c.prior, c.later_edit, c.mark = edit == 0, edit > 1, edits.kinds[edit]
    c.upos, c.next_mark, c.inner = remainder.upos, remainder.after, remainder.after > 0
    c.hyphenated = text[at - (edit > 0)] == _HYPHEN
    c.before_cut, c.around_cut = hash_of(text[max(at - 3, 0) : at]), hash_of(text[max(at - 2, 0) : at + 3])
    c.ending4 = hash_of(text[-4:])

    # The analyser's marks from the cut on. Bit 0: at the cut; 1 and 2: how many later; 3: a minor one.
    n_later = 0
    for later in range(at + 1, len(text)):
        n_later += _bit(remainder.hints, later)
    c.hinted_here = _bit(remainder.hints, at) + 8 * _bit(remainder.minor_hints, at)
    c.hinted = c.hinted_here + 2 * min(n_later, 2)

    c.head = head = hash_of(text[at:])
    as_upos, as_lemma = frequencies(known.lemmas, head, remainder.upos)
    c.head_length, c.head_count = min(len(text) - at, 12), magnitude_of(count_of(splitter.heads, head))
    c.head_as_modifier, c.head_as_upos = (
        magnitude_of(count_of(splitter.modifiers, head)),
        magnitude_of(as_upos),
    )
    c.head_is_lemma, c.head_known = as_lemma > 0, c.head_count + as_lemma > 0
    c.head_listed = count_of(known.capitals, head) > 0

    c.modifier = modifier = hash_before(text[: at - edits.cuts[edit]], hash_of(string_at(edits.adds, edit)))
    c.modifier_length, c.modifier_count = min(at, 8), magnitude_of(count_of(splitter.modifiers, modifier))
    c.modifier_as_lemma = magnitude_of(frequencies(known.lemmas, modifier, remainder.upos)[1])
    c.modifier_seen, c.modifier_known = c.modifier_count > 0, c.modifier_count + c.modifier_as_lemma > 0
    c.modifier_listed = count_of(known.capitals, modifier) > 0


@helper
def _bit(bits: Any, place: int) -> int:
    return int(np.int64(bits) >> place & 1) if place < 64 else 0
