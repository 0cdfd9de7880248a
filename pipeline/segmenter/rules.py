"""Rules for what only context can tell: where sentences start, and which marks belong to a word."""

from typing import NamedTuple

import numpy as np

from morphray.models.base.arrays import Ints, Mask
from morphray.pipeline.segmenter import kinds as k
from morphray.pipeline.segmenter.context import TokenArrays
from morphray.pipeline.segmenter.kinds import has


class FullStops(NamedTuple):
    """What each full stop is. That of a sentence's last abbreviation is both."""

    owned: Mask  # [tokens + 1]: belongs to an abbreviation or an ordinal
    final: Mask  # [tokens + 1]: can end a sentence
    guessed: Mask  # [tokens + 1]: no list and no mark beside it settles the matter


class TokenSentences(NamedTuple):
    """Tokens in sentences, before they are joined or split into words."""

    context: TokenArrays
    owned: Mask  # [tokens + 1]: the stop of an abbreviation or an ordinal
    trailing: Mask  # [tokens + 1]: stays with what it follows, as a closing quote does
    starts: Mask  # [tokens + 1]: starts a sentence


def read_stops(context: TokenArrays) -> FullStops:
    owned, guessed = np.zeros((2, len(context.kinds)), bool)
    final = has(context.kinds, k.STOP)
    at = np.flatnonzero(final & context.attached & has(context.before, k.WORD))
    is_number = has(context.before[at], k.NUMBER)
    for part, read in (at[is_number], _after_numbers), (at[~is_number], _after_words):
        owned[part], final[part], guessed[part] = read(context, part, context.head_after(part))
    return FullStops(owned, final, guessed)


def _after_words(context: TokenArrays, at: Ints, head: Ints) -> FullStops:
    word, earlier, after = context.before[at], context.before[at - 1], context.after[at]
    leading = has(word, k.LEADING) | (has(word, k.NUMBERING) & has(after, k.DIGIT))
    abbreviation = leading | has(word, k.SHORTENED) | (has(after, k.PAUSE) & context.attached[at + 1])
    # After a number, one letter is a unit: `5 m.`
    unit = has(word, k.LETTER) & has(earlier, k.DIGIT) & ~has(head, k.SHORTENED)
    ends = has(head, k.CAPITAL) & ~leading & (has(head, k.OPENER) | has(word, k.CLOSING) | unit)
    ends |= context.starts_line[at + 1]
    # What only its shape makes an abbreviation is likelier a unit, a label or an acronym at a sentence's end.
    label = has(word, k.LETTER | k.VOWELLESS) | (has(word, k.INITIAL) & ~has(word, k.ABBREVIATION))
    footnote = has(after, k.LEFT_BRACKET) & context.attached[at + 1]
    guessed = (
        (~abbreviation | has(word, k.VOWELLESS)) & ~has(after, k.PAUSE) & ~has(word, k.ADDRESS) & ~footnote
    )
    return FullStops(abbreviation & ~(ends & label), ~abbreviation | ends, guessed)


def _after_numbers(context: TokenArrays, at: Ints, head: Ints) -> FullStops:
    word, earlier, after = context.before[at], context.before[at - 1], context.after[at]
    earliest = context.before[at - 2] * ~context.starts_line[at - 1]
    ordinal = has(head, k.LOWER) | has(after, k.PAUSE)
    ordinal |= has(after, k.DASH | k.EXCLAMATION | k.STOP) & context.attached[at + 1]
    # The last word of an aside within a sentence: `Kanepi (WTA 7.) won`
    closing = np.flatnonzero(has(after, k.RIGHT_BRACKET) & has(word, k.SMALL_NUMBER | k.DAY))
    bracket = context.last(has(context.kinds, k.LEFT_BRACKET), at[closing])
    ordinal[closing] |= has(context.before[bracket], k.WORD)

    # Before a capital, only a small number is taken for an ordinal, and only on some further sign.
    lists = has(earlier, k.TERMINAL | k.PAUSE) & ~context.attached[at - 1]
    lists |= has(earlier, k.DASH) & ~has(earliest, k.WORD)
    lists &= ~has(earliest, k.DIGIT | k.SHORTENED | k.NUMBERING) & ~context.starts_line[at + 1]
    lists |= context.starts_line[at - 1] | (has(earlier, k.MARKUP | k.BULLET) & (earliest == 0))
    announced = has(earlier, k.BEFORE_ORDINAL | k.LEFT_BRACKET | k.QUOTE)
    announced |= has(word, k.ORDINAL_RANGE)
    opener = has(head, k.OPENER) | context.starts_line[at + 1]
    followed = has(after, k.AFTER_ORDINAL) | (has(head, k.DIGIT) & (has(after, k.DASH) | has(word, k.DAY)))
    ordinal |= has(word, k.SMALL_NUMBER | k.DAY) & (lists | (announced & ~opener) | followed)
    # `am 24.12.` keeps its stop even where the sentence ends with it.
    owned = ordinal | (has(word, k.DAY) & announced)
    settled = has(word, k.SMALL_NUMBER) & (lists | followed | has(earlier, k.LEFT_BRACKET | k.QUOTE))
    settled |= has(word, k.DAY | k.ORDINAL_RANGE)
    return FullStops(owned, ~ordinal, has(after, k.LOWER | k.CAPITAL) & ~settled)


def find_sentences(context: TokenArrays, stops: FullStops) -> TokenSentences:
    kinds, attached, final_stops, trailing = context.kinds, context.attached, stops.final, _trailing(context)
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
    # The stop of `4590.-` may be the sentence's too, unless a currency follows.
    at = np.flatnonzero(has(context.before, k.PRICE))
    result[at] |= (
        has(kinds[at], k.CAPITAL) & ~has(kinds[at], k.UPPER) & (attached[at] | has(kinds[at], k.OPENER))
    )
    return TokenSentences(context, stops.owned, trailing, result)


def _trailing(context: TokenArrays) -> Mask:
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


def _opens_inside(context: TokenArrays, marks: Ints, final: Mask) -> Mask:
    """Whether the bracket before each mark opened within a sentence: `a (sic!) B`, `a [...] B`."""
    bracket = context.last(has(context.kinds, k.LEFT_BRACKET), marks)
    return ~context.starts_line[bracket] & ~final[bracket - 1]


def apostrophes(context: TokenArrays) -> Ints:
    """Those that end a word, as in `Hans' Hund`, since no single quote is open."""
    at = context.where(k.SINGLE_QUOTE)
    quoting = np.roll(context.opening[at], 1) & (np.diff(context.lines(at), prepend=-1) == 0)
    ends_word = context.attached[at] & has(context.before[at], k.LOWER | k.CAPITAL) & ~context.opening[at]
    found: Mask = has(context.kinds[at], k.APOSTROPHE) & ends_word & ~quoting
    return at[found]


def truncated(context: TokenArrays) -> Ints:
    """Words that go on from a hyphen, as in `Ein- und -ausgabe`, unless their line has such bullets."""
    at = context.where(k.HYPHEN)
    at = at[~context.attached[at] & context.attached[at + 1] & has(context.after[at], k.LOWER)]
    lines, inside = context.lines(at), has(context.before[at], k.WORD | k.COMMA)
    return (at + 1)[~np.isin(lines, lines[~inside])]
