"""The doubtful sentence boundaries, and hashed features of each."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints
from morphray.pipeline.segmenter import kinds as k
from morphray.pipeline.segmenter.chunks import mask, utf8
from morphray.pipeline.segmenter.context import has
from morphray.pipeline.segmenter.draft import Draft

WEIGHT_BITS = 17
CASING_BITS = 21
_ODD = np.uint64(0x9E3779B97F4A7C15)
_POWERS = np.cumprod(np.full(32, _ODD))
_STEM, _ENDING = 5, 2  # bytes
_DISTANCES = [1, 2, 3, 4, 6, 9, 14]
_SHAPE = k.WORD | k.TERMINAL | k.PAUSE | k.DASH | k.BULLET | k.SMILEY | k.QUOTE | k.NUMBER | k.SMALL_NUMBER
_SHAPE |= k.LEFT_BRACKET | k.RIGHT_BRACKET | k.INITIAL | k.CLOSING


class Hashes(NamedTuple):
    """Of each form in lower case."""

    whole: Ints
    stem: Ints
    ending: Ints

    @classmethod
    def of(cls, forms: pa.StringArray) -> Self:
        data, bounds = utf8(pc.utf8_lower(forms))
        starts, ends = bounds[:-1], bounds[1:]
        place = np.arange(len(data)) - np.repeat(starts, ends - starts)
        sums = np.zeros(len(data) + 1, np.uint64)
        np.cumsum(data * _POWERS[place & 31], out=sums[1:])
        ending = sum(data[np.maximum(ends - 1 - i, starts)] * _POWERS[i] for i in range(_ENDING))
        stem = sums[np.minimum(starts + _STEM, ends)] - sums[starts] + _ODD
        return cls(sums[ends] - sums[starts], stem, np.asarray(ending))


def slots(bits: int, *parts: Ints | NDArray[np.bool_] | int) -> Ints:
    """Where in a table of `2 ** bits` each combination of these values lies."""
    mixed = np.zeros(1, np.uint64)
    for part in parts:
        mixed = (mixed ^ mixed >> np.uint64(29) ^ np.asarray(part).astype(np.uint64)) * _ODD
    return (mixed >> np.uint64(64 - bits)).astype(np.intp)


def doubtful(draft: Draft) -> Ints:
    """The tokens that may or may not start a sentence, such as the first after a heading."""
    context = draft.context
    at = np.flatnonzero(~(context.attached | context.starts_line | draft.trailing) & _invites(draft))
    before, earlier, head = context.before[at], context.before[at - 1], context.kinds[context.head(at)]
    after_stop = has(before, k.STOP)
    shortened = after_stop & (draft.owned[at - 1] | has(earlier, k.NUMBER))
    numbered = has(head, k.SMALL_NUMBER) & has(context.after[at], k.STOP | k.RIGHT_BRACKET)

    possible = has(head, k.CAPITAL) | numbered | draft.starts[at] | has(before, k.SMILEY | k.ELLIPSIS)
    certain = draft.starts[at] & has(head, k.CAPITAL) & has(before, k.STOP | k.EXCLAMATION)
    certain &= ~shortened | has(head, k.OPENER)
    # After a comma or a title, before direct speech and within brackets, running text goes on.
    inside = has(before, k.PAUSE | k.DASH | k.BULLET) | context.opening[at - 1] | context.bracketed(at - 1)
    inside |= after_stop & has(earlier, k.LEADING | k.INITIAL)
    return at[possible & ~certain & ~inside & has(head, k.WORD)]


def _invites(draft: Draft) -> NDArray[np.bool_]:
    """All but the lower-case words within a sentence, which are most of any text."""
    context = draft.context
    return ~has(context.kinds, k.LOWER) | has(context.before, k.SMILEY | k.ELLIPSIS) | draft.starts


def features(draft: Draft, at: Ints, casing: NDArray[np.uint8]) -> Iterator[Ints]:
    """For each feature, its weight's slot at each boundary. `casing` tells names from ordinary words."""
    context, starts = draft.context, np.flatnonzero(draft.starts)
    head = context.head(at)
    window = np.stack([at - 2, at - 1, at, head, head + 1, head + 2]).clip(0, len(draft.tokens.ids))
    present = context.lines(window) == context.lines(at)
    present[0] &= at > 1
    used, ids = np.unique(draft.tokens.ids.take(window, mode="clip"), return_inverse=True)
    forms = draft.skeletons.take(used)
    hashes = Hashes.of(forms)
    known = casing[slots(CASING_BITS, hashes.whole)].astype(np.int64)
    known = np.where(known > 0, known, 16 + casing[slots(CASING_BITS, hashes.stem)])
    word, ending = hashes.whole[ids] * present, hashes.ending[ids] * present
    shape = (2 * (context.kinds[window] & _SHAPE) + mask(pc.utf8_is_upper(forms))[ids]) * present
    case = known[ids] * present

    following = np.searchsorted(starts, at, "right")
    opened = starts[np.searchsorted(starts, at) - 1]
    since, until = np.digitize(at - opened, _DISTANCES), np.digitize(starts[following] - at, _DISTANCES)
    clause = context.last(has(context.kinds, k.PAUSE) | draft.starts, at - 1)
    pause = context.kinds[clause] & k.PAUSE
    quoted = context.opening[context.last(has(context.kinds, k.QUOTE), at - 1)]
    rule = draft.starts[at]

    earlier, before, first, lead, after, later = range(6)
    templates = [
        (shape[before], shape[lead]),
        (shape[before], shape[first], shape[lead], shape[after]),
        (shape[earlier], shape[before], shape[lead]),
        (shape[lead], shape[after], shape[later]),
        (shape[lead], case[lead]),
        (shape[before], shape[first], shape[lead], case[lead]),
        (shape[lead], case[lead], shape[after]),
        (shape[before], case[before], shape[lead]),
        (shape[after], case[after], case[lead]),
        (since, shape[before]),
        (since, case[lead], pause),
        (until, shape[lead]),
        (quoted, shape[before]),
        (context.kinds[opened] & _SHAPE, since),
        (word[earlier], shape[before]),
        (word[before],),
        (word[lead], shape[lead]),
        (word[after], shape[lead]),
        (word[later], shape[after]),
        (ending[earlier], shape[before]),
        (ending[before], shape[before]),
        (ending[before], since),
        (ending[lead], shape[after]),
        (ending[after],),
        (),
    ]
    return (slots(WEIGHT_BITS, i, rule, *parts) for i, parts in enumerate(templates))
