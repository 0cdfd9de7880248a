"""Where sentences start, by rule."""

from dataclasses import dataclass

import numpy as np

from morphray.models.batch import Ints
from morphray.pipeline.segmenter import kinds as k
from morphray.pipeline.segmenter.chunks import Mask
from morphray.pipeline.segmenter.context import Context, has
from morphray.pipeline.segmenter.joins import Stops


@dataclass(frozen=True)
class Boundaries:
    starts: Mask  # [tokens + 1]: the token starts a sentence
    trailing: Mask  # [tokens + 1]: the token stays with what it follows, as a closing quote does


def find_boundaries(context: Context, stops: Stops) -> Boundaries:
    kinds, attached = context.kinds, context.attached
    trailing = _trailing(context)
    final = stops.final | has(kinds, k.EXCLAMATION | k.ELLIPSIS)
    # The token after each run of final marks, closing marks and smileys.
    at = np.flatnonzero(np.roll(final | trailing, 1) & ~trailing & ~context.starts_line)
    word = context.last(~trailing, at - 1)  # what the run follows, or else its own first token
    mark = context.last(final | ~trailing, at - 1)
    marked = final[mark]
    tail = np.bitwise_or.reduceat(kinds, np.stack([mark, at], 1).ravel())[::2]  # from the mark on
    head = kinds[context.head(at)]

    # Before a lower-case word, `"Stop!" she said` and `and so... on` run on, but careless typing does not.
    runs_on = has(tail, k.QUOTE | k.RIGHT_BRACKET | k.ELLIPSIS) | has(kinds[at], k.DASH | k.LEFT_BRACKET)
    runs_on |= has(kinds[context.last(has(kinds, k.LEFT_BRACKET | k.RIGHT_BRACKET), at)], k.LEFT_BRACKET)
    starts = marked & ~has(head, k.PAUSE) & ~(has(head, k.LOWER) & runs_on)
    starts &= ~has(tail, k.ELLIPSIS) | has(head, k.CAPITAL)
    starts &= ~attached[at] | has(head, k.CAPITAL) | (has(kinds[at], k.LOWER) & has(kinds[word], k.LOWER))
    starts &= ~(has(tail, k.RIGHT_BRACKET) & _aside(context, mark, final))
    starts |= ~marked & has(context.before[at], k.SMILEY) & has(head, k.CAPITAL) & has(head, k.OPENER)
    # Marks and smileys alone make no sentence.
    starts &= has(kinds[word], k.WORD) | ~context.starts_line[word] & ~has(kinds[word], k.ELLIPSIS)
    starts &= head != 0

    result = context.starts_line | (has(kinds, k.BULLET) & has(context.after, k.CAPITAL) & ~attached)
    result[at[starts]] = True
    return Boundaries(result, trailing)


def _trailing(context: Context) -> Mask:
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


def _aside(context: Context, marks: Ints, final: Mask) -> Mask:
    """Whether each mark stands in brackets that open within a sentence: `a (sic!) B`, `a [...] B`."""
    bracket = context.last(has(context.kinds, k.LEFT_BRACKET | k.RIGHT_BRACKET), marks)
    within = has(context.kinds[bracket], k.LEFT_BRACKET) & ~context.starts_line[bracket] & ~final[bracket - 1]
    head = context.after[bracket]
    return within & ~(has(context.kinds[marks], k.STOP) & has(head, k.WORD) & (marks - bracket > 4))
