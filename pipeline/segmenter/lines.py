"""Line breaks that merely wrap a paragraph."""

import numpy as np

from morphray.models.base.arrays import Ints, bounds_of
from morphray.pipeline.segmenter import kinds as k
from morphray.pipeline.segmenter.chunks import LINE, NO_GAP, PARAGRAPH, SPACE

_WIDEST = 135
_NARROWEST = 20
_NARROWEST_UNCAPITALISED = 55
"""A chat's short lines in lower case look just like a narrow paragraph."""
_FULL = 0.8


def unwrap(gaps: Ints, kinds: Ints, widths: Ints) -> Ints:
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
