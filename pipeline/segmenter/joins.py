"""Marks that belong to the word beside them, which only their context can tell."""

import numpy as np

from morphray.models.base.arrays import Ints
from morphray.pipeline.segmenter import kinds as k
from morphray.pipeline.segmenter.chunks import Mask
from morphray.pipeline.segmenter.context import Context, has


def read_stops(context: Context) -> tuple[Mask, Mask]:
    """The stops of abbreviations and ordinals, and those that can end a sentence. Some are both."""
    owned = np.zeros(len(context.kinds), bool)
    final = has(context.kinds, k.STOP)
    at = np.flatnonzero(final & context.attached & has(context.before, k.WORD))
    is_number = has(context.before[at], k.NUMBER)
    for part, read in (at[is_number], _after_numbers), (at[~is_number], _after_words):
        head = context.kinds[context.head(part + 1)] * ~context.starts_line[part + 1]
        owned[part], final[part] = read(context, part, head)
    return owned, final


def _after_words(context: Context, at: Ints, head: Ints) -> tuple[Mask, Mask]:
    word, earlier, after = context.before[at], context.before[at - 1], context.after[at]
    leading = has(word, k.LEADING) | (has(word, k.NUMBERING) & has(after, k.DIGIT))
    abbreviation = leading | has(word, k.SHORTENED) | (has(after, k.PAUSE) & context.attached[at + 1])
    # After a number, one letter is a unit: `5 m.`
    unit = has(word, k.LETTER) & has(earlier, k.DIGIT) & ~has(head, k.SHORTENED)
    ends = has(head, k.CAPITAL) & ~leading & (has(head, k.OPENER) | has(word, k.CLOSING) | unit)
    ends |= context.starts_line[at + 1]
    # What only its shape makes an abbreviation is likelier a unit, a label or an acronym at a sentence's end.
    guessed = has(word, k.LETTER | k.VOWELLESS) | (has(word, k.INITIAL) & ~has(word, k.ABBREVIATION))
    return abbreviation & ~(ends & guessed), ~abbreviation | ends


def _after_numbers(context: Context, at: Ints, head: Ints) -> tuple[Mask, Mask]:
    word, earlier, after = context.before[at], context.before[at - 1], context.after[at]
    earliest = context.before[at - 2] * ~context.starts_line[at - 1]
    ordinal = has(head, k.LOWER) | has(after, k.PAUSE)
    ordinal |= has(after, k.DASH | k.EXCLAMATION | k.STOP) & context.attached[at + 1]

    # Before a capital, only a small number is taken for an ordinal, and only on some further sign.
    lists = has(earlier, k.TERMINAL | k.PAUSE) & ~context.attached[at - 1]
    lists &= ~has(earliest, k.DIGIT | k.SHORTENED | k.NUMBERING) & ~context.starts_line[at + 1]
    lists |= context.starts_line[at - 1] | (has(earlier, k.MARKUP | k.BULLET) & (earliest == 0))
    announced = has(earlier, k.BEFORE_ORDINAL | k.LEFT_BRACKET | k.QUOTE)
    announced |= has(earlier, k.DASH) & has(earliest, k.STOP)
    opener = has(head, k.OPENER) | context.starts_line[at + 1]
    followed = has(after, k.AFTER_ORDINAL) | (has(head, k.DIGIT) & (has(after, k.DASH) | has(word, k.DAY)))
    ordinal |= has(word, k.SMALL_NUMBER | k.DAY) & (lists | (announced & ~opener) | followed)
    # `am 24.12.` keeps its stop even where the sentence ends with it.
    return ordinal | (has(word, k.DAY) & announced), ~ordinal


def apostrophes(context: Context) -> Ints:
    """Those that end a word, as in `Hans' Hund`, since no single quote is open."""
    at = context.where(k.APOSTROPHE | k.SINGLE_QUOTE)
    quoting = np.roll(context.opening[at], 1) & (np.diff(context.lines(at), prepend=-1) == 0)
    ends_word = context.attached[at] & has(context.before[at], k.LOWER | k.CAPITAL) & ~context.opening[at]
    found: Mask = has(context.kinds[at], k.APOSTROPHE) & ends_word & ~quoting
    return at[found]


def truncated(context: Context) -> Ints:
    """Words that go on from a hyphen, as in `Ein- und -ausgabe`. First in a sentence it is a bullet."""
    at = context.where(k.HYPHEN)
    inside = ~context.attached[at] & has(context.before[at], k.WORD | k.PAUSE)
    return (at + 1)[inside & context.attached[at + 1] & has(context.after[at], k.LOWER)]
