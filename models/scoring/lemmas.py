"""What the `lemma` column should hold, by a treebank that gives marked lemmas."""

import re
from typing import NamedTuple

from morphray.models.data.conllu import DEPREL, FORM, HEAD, ID, LEMMA, MISC, UPOS, ConlluSentence
from morphray.models.lemmatizers.config import CascadeConfig
from morphray.models.lemmatizers.gold import read_lemma
from morphray.models.lemmatizers.marks import strip_marks

_JOINED = re.compile(r"(?:^|\|)ParticleVerb=([^|]+)")
_NUMBER_AND_HYPHEN = re.compile(r"([\d,.]*\d)-(?=[^\W\d])")


class PlainLemma(NamedTuple):
    lemma: str
    separated: bool = False
    """It is a verb whose particle stands elsewhere."""


def plain_lemmas(sentence: ConlluSentence, config: CascadeConfig) -> list[PlainLemma]:
    """One for each word. `compound:prt` counts only in a language whose model joins particles."""
    words = sentence.words
    particles = {row[HEAD]: row[FORM] for row in reversed(words) if row[DEPREL] == "compound:prt"}
    return [_plain(row, particles.get(row[ID]), config) for row in words]


def _plain(row: list[str], particle: str | None, config: CascadeConfig) -> PlainLemma:
    if joined := _JOINED.search(row[MISC]):
        return PlainLemma(joined[1], separated=True)
    read = read_lemma(config, row[FORM], row[LEMMA], True, row[UPOS] in config.separable)
    if read.particle:
        return PlainLemma(strip_marks(row[LEMMA], config.marks), separated=True)
    if particle and config.clauses and row[UPOS] in ("VERB", "AUX"):
        return PlainLemma(particle.lower() + read.plain, separated=True)
    number = _NUMBER_AND_HYPHEN.match(row[FORM])
    if number and read.parts[0].plain == number[1]:  # `5_aastane` is `5-aastane`
        return PlainLemma(number[0] + read.plain[len(number[1]) :])
    return PlainLemma(read.plain)
