"""What fine-tuning has taught a lemmatizer: changes to the lemmas that it gives."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from morphray.models.base.settings import Settings
from morphray.models.data.labels import LabelledBatch
from morphray.models.data.tagging import Readings, Tagging
from morphray.models.lemmatizers.base import Lemmas
from morphray.models.lemmatizers.config import CascadeConfig
from morphray.models.lemmatizers.gold import read_lemma
from morphray.models.lemmatizers.marks import strip_marks
from morphray.models.lemmatizers.ranker.suffix_rules import shared_length

REVISIONS_FILE = "revisions.json"
_FEWEST_WORDS_FOR_LEMMA, _FEWEST_LEMMAS_FOR_RULE = 2, 5
_MOSTLY = 0.8
_SHORTEST_PARTICLE, _SHORTEST_VERB = 2, 3


class LemmaContext(NamedTuple):
    form: str
    """In lower case, or empty for any form."""
    upos: str
    lemma: str
    """The marked lemma that the lemmatizer gives."""


class LemmaRule(NamedTuple):
    """A change to all lemmas of a UPOS."""

    upos: str
    ending: str = ""
    new_ending: str = ""
    lower_case: bool = False
    without: str = ""
    """Marks to take out."""

    def __call__(self, lemma: str) -> str:
        if lemma.endswith(self.ending) and lemma != self.ending:
            lemma = lemma.removesuffix(self.ending) + self.new_ending
        return strip_marks(lemma.lower() if self.lower_case else lemma, self.without)


class LemmaRevision(Settings):
    """From one fine-tuning. An entry for a form goes before one for a lemma, and that before the rules."""

    rules: tuple[LemmaRule, ...] = ()
    entries: tuple[tuple[LemmaContext, str], ...] = ()

    @classmethod
    def train(cls, words: Sequence[tuple[LemmaContext, str]], marks: str) -> Self:
        """From each word's context and its right lemma. Each level mends what the more general one leaves."""
        revision = cls(
            rules=tuple(_rules({(context._replace(form=""), right) for context, right in words}, marks))
        )
        of_lemmas = [(context._replace(form=""), right) for context, right in words]
        for pairs, fewest in ((of_lemmas, _FEWEST_WORDS_FOR_LEMMA), (words, 1)):
            entries = [
                (context, right) for context, right in _usual(pairs, fewest) if revision(context) != right
            ]
            revision = cls(rules=revision.rules, entries=(*revision.entries, *entries))
        return revision

    def __call__(self, context: LemmaContext) -> str:
        if found := self._entries.get(context) or self._entries.get(context._replace(form="")):
            return found
        lemma = context.lemma
        for rule in self.rules:
            lemma = rule(lemma) if rule.upos == context.upos else lemma
        return lemma

    def revise(self, form: str, upos: str, plain: str, marked: str, config: CascadeConfig) -> tuple[str, str]:
        """A word's plain and marked lemma."""
        new = self(LemmaContext(form.lower(), upos, marked))
        if new == marked:
            return plain, marked
        if new == strip_marks(marked, config.marks):  # which would lose the linking letter of `levensstijl`
            return plain, plain
        # Where the treebank's lemmas leave a verb's particle out, only the plain lemma has it.
        particle = plain.removesuffix(marked) if config.clauses and plain.endswith(marked) else ""
        parts = read_lemma(config, form, new, True, upos in config.separable)
        return particle + parts.particle + parts.plain, new

    @cached_property
    def _entries(self) -> dict[LemmaContext, str]:
        return dict(self.entries)


class LemmaRevisions(Settings):
    """Those of a model, the oldest first."""

    revisions: tuple[LemmaRevision, ...] = ()

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / REVISIONS_FILE
        return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()

    def save(self, folder: Path) -> None:
        (folder / REVISIONS_FILE).write_text(self.model_dump_json(), encoding="utf-8")

    def revise(self, lemmas: Lemmas, readings: Readings, config: CascadeConfig) -> Lemmas:
        keys = readings.words.astype(np.int64) * len(lemmas.plain) + lemmas.words
        _, firsts, words = np.unique(keys, return_index=True, return_inverse=True)
        rows = readings.words[firsts]
        forms = readings.batch.forms.take(readings.types[rows]).to_pylist()
        plain, marked = (
            side.take(lemmas.words[firsts]).to_pylist() for side in (lemmas.plain, lemmas.marked)
        )
        for i, (form, tag) in enumerate(zip(forms, readings.tags[rows].tolist(), strict=True)):
            upos = readings.tagset[tag].upos
            for revision in self.revisions:
                plain[i], marked[i] = revision.revise(form, upos, plain[i], marked[i], config)
        return Lemmas(pa.array(plain, pa.string()), pa.array(marked, pa.string()), words)


def lemma_pairs(
    data: LabelledBatch, tagging: Tagging, found: Lemmas, config: CascadeConfig
) -> Iterator[tuple[LemmaContext, str]]:
    """What a revision learns from: each word's context by the `found` lemmas, and its right lemma.

    A revision sees no sentence. So a correction is left out if it concerns a particle that stands apart, or
    else every `findet` would become `stattfinden`.
    """
    forms = [form.lower() for form in data.batch.forms.take(data.batch.words).to_pylist()]
    plain, marked = (side.take(found.words).to_pylist() for side in (found.plain, found.marked))
    separable = ("VERB", "AUX") if config.clauses else config.separable
    for start, end in pairwise(data.batch.bounds.tolist()):
        sentence = set(forms[start:end])
        for i in range(start, end):
            context = LemmaContext(forms[i], tagging.tags[tagging.words[i]].upos, marked[i])
            if not (right := data.lemmas[i]):
                continue
            if right == marked[i] or (not data.marked[i] and right == plain[i]):
                yield context, marked[i]
            elif context.upos not in separable or not any(
                _has_particle_apart(lemma, forms[i], sentence) for lemma in (right, marked[i])
            ):
                yield context, right


def _has_particle_apart(lemma: str, form: str, sentence: Container[str]) -> bool:
    starts = (lemma[:end].lower() for end in range(_SHORTEST_PARTICLE, len(lemma) - _SHORTEST_VERB + 1))
    return any(start in sentence and not form.startswith(start) for start in starts)


def _usual(pairs: Iterable[tuple[LemmaContext, str]], fewest: int) -> Iterator[tuple[LemmaContext, str]]:
    counts: defaultdict[LemmaContext, Counter[str]] = defaultdict(Counter)
    for context, right in pairs:
        counts[context][right] += 1
    for context, lemmas in counts.items():
        right, n = lemmas.most_common(1)[0]
        if n >= max(fewest, _MOSTLY * lemmas.total()):
            yield context, right


def _rules(pairs: set[tuple[LemmaContext, str]], marks: str) -> Iterator[LemmaRule]:
    """The changes that hold for most of the distinct lemmas that they would affect."""
    for upos in sorted({context.upos for context, _ in pairs}):
        lemmas = [(context.lemma, right) for context, right in pairs if context.upos == upos]
        endings = Counter(_ending_rule(upos, old, right) for old, right in lemmas if old != right)
        likeliest = sorted(endings, key=lambda rule: (-endings[rule], rule))[:3]
        for rule in (LemmaRule(upos, without=marks), LemmaRule(upos, lower_case=True), *likeliest):
            affected = [rule(old) == right for old, right in lemmas if rule(old) != old]
            if sum(affected) >= max(_FEWEST_LEMMAS_FOR_RULE, _MOSTLY * len(affected)):
                lemmas = [(rule(old), right) for old, right in lemmas]
                yield rule


def _ending_rule(upos: str, old: str, new: str) -> LemmaRule:
    shared = shared_length(old, new)
    return LemmaRule(upos, old[shared:], new[shared:])
