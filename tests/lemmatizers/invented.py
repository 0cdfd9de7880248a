"""Invented words, and a cascade trained on sentences of them."""

import random
from dataclasses import replace
from itertools import product

import numpy as np
from cases import with_analyses

from morphray.models.data.batch import Analysis
from morphray.models.data.labels import Label, LabelledBatch, LabelledWord
from morphray.models.data.tagging import Readings, Tagging
from morphray.models.data.tags import Tag
from morphray.models.lemmatizers.cascade import Cascade
from morphray.models.lemmatizers.config import CascadeConfig
from morphray.models.lemmatizers.selector import AnalysisSelector

STEMS = ["".join(letters) for letters in product("bdfklmprtv", "aiou", "lmr", "dkpt")]
random.Random(0).shuffle(STEMS)
SEEN, NEW = STEMS[:150], STEMS[150:]


def word(spec, lemma=None, marked=True):
    """From `form/UPOS` or `form/UPOS/feats`. `UPOS:XPOS` gives both."""
    form, pos, feats = [*spec.split("/"), "_"][:3]
    upos, _, xpos = pos.partition(":")
    return LabelledWord(form, lemma, Label(upos, xpos or "_", feats), marked)


def read(sentences, lexicon=None):
    """`lexicon` gives a form's analyses as pairs of lemma and tags."""
    data = LabelledBatch.from_sentences(sentences)
    found = [(lexicon or {}).get(form, ()) for form in data.batch.forms.to_pylist()]
    analyses = [[Analysis(*pair) for pair in pairs] for pairs in found]
    data = replace(data, batch=with_analyses(data.batch, analyses))
    tagging = Tagging([Tag(*label[:3]) for label in data.labels], data.words, np.ones(len(data.words)))
    return data, Readings.of(data.batch, tagging)


class Trained:
    def __init__(self, sentences, lexicon=None, wordlist=(), **settings):
        sentences = random.Random(0).sample(sentences, len(sentences))
        data, readings = read(sentences, lexicon)
        self.lexicon, self.config, self.selector = (
            lexicon,
            CascadeConfig(**settings),
            AnalysisSelector.train(readings),
        )
        self.cascade = Cascade.train(self.config, data, readings, self.selector(readings), wordlist)

    def lemmas(self, sentences):
        """Each word's plain and marked lemma."""
        _, readings = read(sentences, self.lexicon)
        found = self.cascade.lemmatize(readings, self.selector(readings))
        plain, marked = (lemmas.take(found.words).to_pylist() for lemmas in (found.plain, found.marked))
        return list(zip(plain, marked, strict=True))

    def plain(self, text):
        return " ".join(plain for plain, _ in self.lemmas([words(text)]))

    def marked(self, text):
        return " ".join(marked for _, marked in self.lemmas([words(text)]))


def words(text):
    return [word(spec) for spec in text.split()]
