"""Where sentences start, by rule."""

import numpy as np

from morphray.models.base.arrays import Ints
from morphray.pipeline.segmenter import kinds as k
from morphray.pipeline.segmenter.chunks import Mask
from morphray.pipeline.segmenter.context import Context, has


def find_starts(context: Context, final_stops: Mask, trailing: Mask) -> Mask:
    kinds, attached = context.kinds, context.attached
    final = final_stops | has(kinds, k.EXCLAMATION | k.ELLIPSIS)
    # The token after each run of final marks, closing marks and smileys.
    at = np.flatnonzero(np.roll(final | trailing, 1) & ~trailing & ~context.starts_line)
    word = context.last(~trailing, at - 1)  # what the run follows, or else its own first token
    mark = context.last(final | ~trailing, at - 1)
    marked, stopped = final[mark], final_stops[mark]
    tail = np.bitwise_or.reduceat(kinds, np.stack([mark, at], 1).ravel())[::2]  # from the mark on
    head = kinds[context.head(at)]

    # Before a lower-case word, `"Stop!" she said` and `and so... on` run on, but careless typing does not.
    runs_on = has(tail, k.QUOTE | k.RIGHT_BRACKET | k.ELLIPSIS) | has(kinds[at], k.DASH | k.LEFT_BRACKET)
    runs_on |= context.bracketed(at)
    runs_on |= ~stopped & _careful(context.lines(at), marked, head)  # a title: `the album Help! sold well`
    starts = marked & ~has(head, k.PAUSE) & ~(has(head, k.LOWER) & runs_on)
    starts &= ~has(tail, k.ELLIPSIS) | has(head, k.CAPITAL)
    starts &= ~attached[at] | has(head, k.CAPITAL) | (has(kinds[at], k.LOWER) & has(kinds[word], k.LOWER))
    opener = has(head, k.CAPITAL) & has(head, k.OPENER)
    aside = has(tail, k.RIGHT_BRACKET) & context.bracketed(mark) & _opens_inside(context, mark, final)
    starts &= ~aside | (opener & stopped)
    starts |= ~marked & has(context.before[at], k.SMILEY) & opener
    # Marks and smileys alone make no sentence.
    starts &= has(kinds[word], k.WORD) | ~context.starts_line[word] & ~has(kinds[word], k.ELLIPSIS)
    starts &= head != 0

    result = context.starts_line | (has(kinds, k.BULLET) & has(context.after, k.CAPITAL) & ~attached)
    result[at[starts]] = True
    return result


def find_trailing(context: Context) -> Mask:
    """The tokens that stay with what they follow."""
    kinds, attached = context.kinds, context.attached
    trailing = has(kinds, k.STOP | k.EXCLAMATION | k.RIGHT_BRACKET | k.SMILEY)
    trailing |= has(kinds, k.QUOTE) & ~context.opening
    trailing |= has(kinds, k.MARKUP) & attached
    trailing |= has(kinds, k.ELLIPSIS) & (attached | ~has(context.before, k.TERMINAL | k.QUOTE))
    # A footnote: `so.[12] Next`
    at = context.where(k.LEFT_BRACKET)
    at = at[attached[at] & has(context.before[at], k.TERMINAL | k.RIGHT_BRACKET | k.QUOTE)]
    at = at[has(context.after[at], k.SMALL_NUMBER) & has(context.after[at + 1], k.RIGHT_BRACKET)]
    trailing[at] = trailing[at + 1] = True
    return trailing & ~context.starts_line


def _careful(lines: Ints, marked: Mask, head: Ints) -> Mask:
    """Whether capitals follow most of the final marks in each one's line."""
    votes = marked * (has(head, k.CAPITAL) - 2.0 * has(head, k.LOWER))
    return np.bincount(lines, votes)[lines] >= 0


def _opens_inside(context: Context, marks: Ints, final: Mask) -> Mask:
    """Whether the bracket before each mark opened within a sentence: `a (sic!) B`, `a [...] B`."""
    bracket = context.last(has(context.kinds, k.LEFT_BRACKET), marks)
    return ~context.starts_line[bracket] & ~final[bracket - 1]
