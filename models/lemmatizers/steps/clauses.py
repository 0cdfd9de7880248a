"""Joining a verb to its particle by tags and clauses, where the treebank's lemmas do not teach it.

A particle closes the clause whose finite verb stood first or second, and other clauses may come between:

    Wir laden alle, die Zeit haben, zum Fest ein.
    stretch 0     | stretch 1     | stretch 2       a stretch ends at punctuation

Each particle chooses among the last few verbs before it and a verb right after it (`Hinzu kommt`). Pairs lie
flat, in one group for each particle (see models/base/arrays.py).
"""

from collections.abc import Sequence
from re import Pattern

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints, Mask, mask, owners, ranges
from morphray.models.base.hashing import Hashes, hashes
from morphray.models.lemmatizers.config import ClauseConfig
from morphray.models.lemmatizers.queries import QuerySentences
from morphray.models.lemmatizers.ranker.loglinear import first_best
from morphray.models.lemmatizers.vocabulary import Wordlist

_MOST_VERBS_BACK = 8


class _Clauses:
    """What the tags say of each word's place in its sentence. Every array is [words]."""

    def __init__(self, config: ClauseConfig, text: QuerySentences) -> None:
        def tagged(pattern: Pattern[str]) -> Mask:
            return text.queries.matching(pattern)[text.words]

        is_word, boundary = text.queries.inflects[text.words], tagged(config.boundary)
        self.sentence = owners(text.bounds)
        opens_sentence = np.diff(self.sentence, prepend=-1) > 0
        opens_stretch = opens_sentence | np.roll(boundary, 1)
        self.stretch = np.cumsum(opens_stretch)
        self.in_first_stretch = self.stretch == self.stretch[text.bounds[self.sentence]]
        self.ends_stretch = np.roll(opens_sentence | boundary, -1)
        self.fronted = opens_sentence | np.roll(~is_word, 1)
        self.finite = tagged(config.finite_verb) & is_word
        self.verb = self.finite | (tagged(config.nonfinite_verb) & is_word)
        self.full_verb = self.finite & ~tagged(config.auxiliary)
        self.before_verb = np.roll(self.verb & ~opens_sentence, -1)
        self.particle = tagged(config.particle) & is_word
        self.doubtful_particle = tagged(config.doubtful_particle) & self.ends_stretch
        # A subordinator is open until a finite verb or the stretch's end closes it.
        subordinator = tagged(config.subordinator)
        events = np.where(subordinator | self.finite | opens_stretch, np.arange(len(is_word)), 0)
        self.subordinate = np.roll(subordinator[np.maximum.accumulate(events)], 1) & ~opens_stretch


def find_particles(
    config: ClauseConfig, text: QuerySentences, lemmas: pa.StringArray, wordlist: Wordlist
) -> tuple[Ints, Ints]:
    """The words that are separated verbs, and the particle of each. `lemmas` are those of the queries."""
    clauses, lower, words = _Clauses(config, text), text.queries.lower, text.words
    particles = np.flatnonzero(clauses.particle | clauses.doubtful_particle)
    particles = particles[~_in_phrases(particles, lower.hashes[words], clauses.sentence, config.phrases)]

    verbs = np.flatnonzero(clauses.verb)
    following = np.searchsorted(verbs, particles)  # [particles], into the verbs
    first = np.searchsorted(verbs, text.bounds[clauses.sentence[particles]])
    first = np.maximum(first, following - _MOST_VERBS_BACK)
    counts = following - first + clauses.before_verb[particles]
    groups = np.repeat(np.arange(len(particles)), counts)  # [pairs], into the particles
    verb, particle = verbs[ranges(first, counts)], particles[groups]  # [pairs], into the words

    forms = lower.strings.take(words[particle])
    listed = wordlist.capitals(pc.binary_join_element_wise(forms, lemmas.take(words[verb]), "")) == 1
    productive = mask(pc.is_in(forms, pa.array(config.productive, pa.string())))
    possible, scores = _judge(clauses, verb, particle, listed, productive)
    rows = np.flatnonzero(possible)
    best = rows[first_best(scores[rows], groups[rows])]
    separated, earliest = np.unique(verb[best], return_index=True)  # of `auf und ab`, a verb takes the first
    return separated, particle[best][earliest]


def _judge(
    clauses: _Clauses, verb: Ints, particle: Ints, listed: Mask, productive: Mask
) -> tuple[Mask, Ints]:
    """Which pairs may belong together, and how well."""

    def between(marked: Mask) -> Ints:
        sums = np.cumsum(marked)
        counts: Ints = np.maximum(sums[particle] - marked[particle] - sums[verb], 0)
        return counts

    finite, stretch = clauses.finite[verb], clauses.stretch
    ahead, near = verb > particle, stretch[verb] == stretch[particle]
    subordinate = clauses.subordinate[verb] & ~ahead
    # A main clause's verb in the particle's own stretch stands between them.
    main_verbs = np.where(clauses.finite & ~clauses.subordinate, np.arange(len(stretch)), -1)
    rival = np.maximum.accumulate(main_verbs)[particle]
    overtaken = (rival > verb) & (stretch[rival] == stretch[particle])
    # An infinitive may be a finite verb that the tagger missed, unless it closes its clause.
    is_last = clauses.ends_stretch[verb] | clauses.before_verb[verb]
    reaches = near | ~(subordinate | overtaken | (between(clauses.particle) > 0))
    if_tagged = np.where(
        ahead,
        listed | (productive & clauses.full_verb[verb] & clauses.fronted[particle]),
        reaches & np.where(listed, finite | ~is_last, productive & clauses.full_verb[verb] & ~overtaken),
    )
    if_doubtful = listed & clauses.full_verb[verb] & near & ~subordinate & (between(clauses.verb) == 0)
    # Where the tagger missed a subordinator, a later verb that closes its clause is still suspect.
    suspect = ahead | (is_last & ~clauses.in_first_stretch[verb])
    scores = 4 * near + 3 * listed + 3 * finite - 5 * subordinate - 2 * suspect - between(clauses.finite)
    return np.where(clauses.particle[particle], if_tagged, if_doubtful), scores


def _in_phrases(at: Ints, forms: Hashes, sentence: Ints, phrases: Sequence[str]) -> Mask:
    """Whether each of these words is a part of one of the phrases."""
    found = np.zeros(len(at), bool)
    for phrase in (hashes(phrase.split()) for phrase in phrases):
        rows, places = np.nonzero(forms[at, None] == phrase)
        around = (at[rows] - places)[:, None] + np.arange(len(phrase))  # [matches, words of the phrase]
        inside = (around >= 0) & (around < len(forms))
        around = around * inside
        found[
            rows[(inside & (forms[around] == phrase) & (sentence[around] == sentence[at[rows], None])).all(1)]
        ] = True
    return found
