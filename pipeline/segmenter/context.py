"""Tokens in their lines. Nothing here sees past the end of a line, and so past that of a document."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints, Mask, bounds_of
from morphray.pipeline.segmenter import kinds as k
from morphray.pipeline.segmenter.chunks import LINE, NO_GAP, PARAGRAPH, SPACE, TextChunks
from morphray.pipeline.segmenter.config import SegmenterConfig
from morphray.pipeline.segmenter.kinds import FormClassifier, has
from morphray.pipeline.segmenter.tokens import RawTokens, Tokeniser

_LONGEST_ASIDE = 30
"""In tokens. The widths of lines that follow are in characters."""
_WIDEST = 135
_NARROWEST = 20
_NARROWEST_UNCAPITALISED = 55
"""A chat's short lines in lower case look just like a narrow paragraph."""
_FULL = 0.8


class TokenArrays:
    """Every array has one more entry than there are tokens: an empty line, at index -1 too."""

    def __init__(self, tokens: RawTokens, skeletons: pa.StringArray, form_kinds: Ints) -> None:
        self.tokens, self.skeletons = tokens, skeletons
        kinds = form_kinds[tokens.ids]
        widths = pc.utf8_length(skeletons).to_numpy()[tokens.ids]
        gaps = np.append(_unwrap(tokens.gaps, kinds, widths), np.int8(LINE))
        self.kinds = np.append(kinds, 0)
        self.attached: Mask = gaps == NO_GAP
        self.starts_line: Mask = gaps >= LINE
        self.before: Ints = np.roll(self.kinds, 1) * ~self.starts_line
        self.after: Ints = np.roll(self.kinds * ~self.starts_line, -1)

    def forms(self, at: Ints) -> pa.StringArray:
        """The skeletons of these tokens."""
        return self.skeletons.take(self.tokens.ids[at])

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

    def head_after(self, at: Ints) -> Ints:
        """The kind of the head that follows each of these in its line, or 0."""
        kinds: Ints = self.kinds[self.head(at + 1)] * ~self.starts_line[at + 1]
        return kinds

    def count_near(self, marked: Ints, at: Ints, before: int, after: int) -> Ints:
        """How many of the marked tokens lie within so many tokens of each of these, in its line."""
        lines = self.lines(at)
        first = np.maximum(at - before, self.line_starts[lines - 1])
        end = np.minimum(at + after + 1, self.line_starts[lines])
        return np.searchsorted(marked, end) - np.searchsorted(marked, first)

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
        return np.searchsorted(self.line_starts, at, "right")

    @cached_property
    def line_starts(self) -> Ints:
        return np.flatnonzero(self.starts_line)


class ContextBuilder:
    """Cuts documents into tokens and classifies them."""

    def __init__(self, config: SegmenterConfig) -> None:
        self._tokenise = Tokeniser(config)
        self._classify = FormClassifier(config)

    def __call__(self, texts: pa.StringArray) -> TokenArrays:
        tokens = self._tokenise(TextChunks.of(texts))
        return TokenArrays(tokens, *self._classify(tokens.forms))


def _unwrap(gaps: Ints, kinds: Ints, widths: Ints) -> Ints:
    """The gaps, with a space for each line break that was made only because the line was full.

    A paragraph is wrapped if its width is usual for that, most of its lines are full, it has a sentence's
    final mark, and enough of its breaks fall where no sentence could end.
    """
    firsts = np.flatnonzero(gaps >= LINE)  # [lines], into tokens
    is_top = gaps[firsts] == PARAGRAPH
    if is_top.all():
        return gaps
    tops, paragraph = np.flatnonzero(is_top), np.cumsum(is_top) - 1
    passed = bounds_of(widths + (gaps != NO_GAP))
    width = np.diff(passed[np.append(firsts, len(gaps))]) - 1
    chunks = np.append(np.flatnonzero(gaps != NO_GAP), len(gaps))
    first_chunk = passed[chunks[np.searchsorted(chunks, firsts) + 1]] - passed[firsts]
    # A line of one long address overflows any margin.
    margin = np.maximum.reduceat(np.where(first_chunk > width, 0, width), tops)

    # Each of these describes the break before a line.
    last, first, second = kinds[firsts - 1], kinds[firsts], kinds.take(firsts + 1, mode="clip")
    has_second = np.append(gaps, LINE)[firsts + 1] < LINE
    item = first & (k.BULLET | k.MARKUP) != 0
    item |= (first & k.DASH != 0) & (last & (k.TERMINAL | k.PAUSE | k.CAPITAL) != 0)
    numbered = has_second & (first & k.SMALL_NUMBER != 0) & (second & (k.STOP | k.RIGHT_BRACKET) != 0)
    item |= numbered & (last & k.BEFORE_ORDINAL == 0)
    full = ~is_top & (np.roll(width, 1) + first_chunk >= _FULL * margin[paragraph])
    runs_on = (first & k.LOWER != 0) & (last & (k.TERMINAL | k.SMILEY) == 0)
    runs_on |= (last & k.LOWER != 0) & (last & (k.OPENER | k.BEFORE_ORDINAL) != 0) & (first & k.OPENER == 0)

    n_breaks, n_full, n_running = (
        np.add.reduceat(flags, tops, dtype=np.int64)
        for flags in (~is_top & ~item, full & ~item, full & runs_on)
    )
    narrowest = np.where(first[tops] & k.LOWER, _NARROWEST_UNCAPITALISED, _NARROWEST)
    wrapped = (narrowest <= margin) & (margin <= _WIDEST) & (2 * n_full >= n_breaks)
    wrapped &= (n_running > 0) & (4 * n_running >= n_full)
    wrapped &= np.bitwise_or.reduceat(kinds, firsts[tops]) & k.TERMINAL != 0

    gaps = gaps.copy()
    gaps[firsts[wrapped[paragraph] & full & ~item]] = SPACE
    return gaps
