"""Tokens in their lines. Nothing here sees past the end of a line, and so past that of a document."""

from functools import cached_property

import numpy as np

from morphray.models.base.arrays import Ints
from morphray.pipeline.segmenter import kinds as k
from morphray.pipeline.segmenter.chunks import LINE, NO_GAP, Mask

_LONGEST_ASIDE = 30


def has(kinds: Ints, flags: int) -> Mask:
    return (kinds & flags).astype(bool)


class Context:
    """Every array has one more entry than there are tokens: an empty line, at index -1 too."""

    def __init__(self, kinds: Ints, gaps: Ints) -> None:
        self.kinds = np.append(kinds, 0)
        self.gaps = np.append(gaps, np.int8(LINE))
        self.attached: Mask = self.gaps == NO_GAP
        self.starts_line: Mask = self.gaps >= LINE
        self.before: Ints = np.roll(self.kinds, 1) * ~self.starts_line
        self.after: Ints = np.roll(self.kinds * ~self.starts_line, -1)

    def where(self, flags: int) -> Ints:
        return np.flatnonzero(has(self.kinds, flags))

    def last(self, marked: Mask, at: Ints) -> Ints:
        """The last marked token at or before each of these, or else the first of its line."""
        marks = np.flatnonzero(marked | self.starts_line)
        return marks[np.searchsorted(marks, at, "right") - 1]

    def bracketed(self, at: Ints) -> Mask:
        """Whether a bracket is open at each of these. One that opened long ago was likelier never closed."""
        bracket = self.last(has(self.kinds, k.LEFT_BRACKET | k.RIGHT_BRACKET), at)
        return has(self.kinds[bracket], k.LEFT_BRACKET) & (at - bracket < _LONGEST_ASIDE)

    def head(self, at: Ints) -> Ints:
        """The first token from each of these on that is no opening mark, or -1 if its line has none."""
        for _ in range(3):
            leads = has(self.kinds[at], k.LEFT_BRACKET | k.DASH | k.MARKUP | k.ELLIPSIS) | self.opening[at]
            at = np.where(leads & self.starts_line[at + leads], -1, at + leads)
        return at

    @cached_property
    def opening(self) -> Mask:
        """The quotes that open. Spacing tells most; the rest alternate with the quote before."""
        at = self.where(k.QUOTE)
        before, after = self.before[at], self.after[at]
        leans_left = self.attached[at] & ~has(before, k.LEFT_BRACKET)
        leans_right = self.attached[at + 1] & ~has(after, k.PAUSE | k.STOP | k.EXCLAMATION | k.RIGHT_BRACKET)
        opens = has(self.kinds[at], k.LEFT_QUOTE) | (leans_right & (~leans_left | has(before, k.PAUSE)))
        closes = (leans_left & ~leans_right) | self.starts_line[at + 1]
        closes |= (self.attached[at + 1] | has(self.kinds[at], k.RIGHT_QUOTE)) & ~leans_right
        first = np.diff(self.lines(at), prepend=-1) != 0
        opens |= ~closes & (first | (has(before, k.PAUSE) & has(after, k.CAPITAL)))
        order = np.arange(len(at))
        known = np.maximum.accumulate(order * (opens | closes))
        opening = np.zeros(len(self.kinds), bool)
        opening[at] = opens[known] ^ ((order - known) % 2 == 1)
        return opening

    def lines(self, at: Ints) -> Ints:
        return np.searchsorted(self._line_starts, at, "right")

    @cached_property
    def _line_starts(self) -> Ints:
        return np.flatnonzero(self.starts_line)
