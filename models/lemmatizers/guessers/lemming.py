"""A log-linear choice among edit trees, in the manner of Lemming (Müller et al., 2015)."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from morphray.models.base.arrays import Ints
from morphray.models.data.tags import parse_feats
from morphray.models.lemmatizers import storing
from morphray.models.lemmatizers.guessers.base import TABLES_FILE, WEIGHTS_FILE, Guesses, Solved, Tagged
from morphray.models.lemmatizers.guessers.config import EditTreeConfig
from morphray.models.lemmatizers.guessers.trees import EditTree
from morphray.models.lemmatizers.hashing import Text, hashes
from morphray.models.lemmatizers.ranker import Choices, Column, Lesson, Ranker, log_softmax, ranks
from morphray.models.lemmatizers.vocabulary import Wordlist

_BITS = 20
_N_LESSONS = 10
_UNCHANGED = EditTree.between("a", "a")


@dataclass(frozen=True)
class Inventory:
    trees: list[EditTree]
    """Those that are tried on every form. The first changes nothing."""
    lemmas: dict[str, list[str]]
    """What training saw for a form, where none of the trees gives it."""
    categories: list[str]

    @classmethod
    def of(cls, examples: Sequence[Solved], min_forms: int) -> Self:
        trees = {pair: EditTree.between(*pair) for pair in sorted({(w.form, lemma) for w, lemma in examples})}
        uses = Counter(trees.values())
        common = dict.fromkeys([_UNCHANGED, *(tree for tree, n in uses.most_common() if n >= min_forms)])
        lemmas = defaultdict(list)
        for (form, lemma), tree in trees.items():
            if tree not in common:
                lemmas[form].append(lemma)
        categories = {name for word, _ in examples for name in parse_feats(word.feats)}
        return cls(list(common), dict(lemmas), sorted(categories))

    def candidates(self, words: Sequence[Tagged]) -> tuple[Ints, Text, Ints]:
        """For each candidate: its word, its lemma, and its tree, which is -1 for a remembered one."""
        found = {form: dict(self._lemmas(form)) for form in {word.form for word in words}}
        of_words = [found[word.form] for word in words]
        return (
            np.repeat(np.arange(len(words)), np.array([*map(len, of_words)], np.int64)),
            Text(pa.array([lemma for lemmas in of_words for lemma in lemmas], pa.string())),
            np.array([tree for lemmas in of_words for tree in lemmas.values()], np.int64),
        )

    def _lemmas(self, form: str) -> Iterator[tuple[str, int]]:
        """The commonest tree last, as that is to stand for a lemma that several give."""
        yield from ((lemma, -1) for lemma in self.lemmas.get(form, ()))
        for number, pattern, template in self._compiled:
            if match := pattern.fullmatch(form):
                yield template.format(*match.groups()), number

    @cached_property
    def _compiled(self) -> list[tuple[int, re.Pattern[str], str]]:
        return [(i, re.compile(old, re.DOTALL), new) for i, (old, new) in enumerate(self.trees)][::-1]


@dataclass(frozen=True)
class Lemming:
    config: EditTreeConfig
    inventory: Inventory
    ranker: Ranker

    @classmethod
    def train(cls, config: EditTreeConfig, examples: Sequence[Solved], wordlist: Wordlist) -> Self:
        untrained = cls(config, Inventory.of(examples, config.min_forms), Ranker(np.zeros(0, np.int16)))
        lessons = []
        for part in (examples[start::_N_LESSONS] for start in range(_N_LESSONS)):
            lemmas, choices = untrained._choices([word for word, _ in part], wordlist)
            right = lemmas.hashes == hashes([lemma for _, lemma in part])[choices.groups]
            lessons.append(Lesson(choices, right, np.ones(len(part), np.int64)))
        return replace(untrained, ranker=Ranker.train(lessons))

    def guess(self, words: Sequence[Tagged], wordlist: Wordlist, beam: int) -> Guesses:
        lemmas, choices = self._choices(words, wordlist)
        scores = log_softmax(self.ranker.scores(choices), choices.groups)
        kept = np.flatnonzero(ranks(choices.groups, scores) < beam)
        return Guesses(choices.groups[kept], lemmas.strings.take(kept), scores[kept])

    def _choices(self, words: Sequence[Tagged], wordlist: Wordlist) -> tuple[Text, Choices]:
        groups, lemmas, tree = self.inventory.candidates(words)
        forms = Text(pa.array([word.form for word in words], pa.string()))
        upos, feats = (hashes([word[column] for word in words])[groups] for column in (1, 2))
        features: list[Sequence[Column]] = [
            (tree,),
            (tree, forms.hashes[groups]),
            *((tree, forms.endings(length)[groups]) for length in range(1, 8)),
            *((tree, forms.beginnings(length)[groups]) for length in range(1, 5)),
            (lemmas.hashes,),
            *((lemmas.endings(length),) for length in range(1, 8)),
            (lemmas.beginnings(3),),
        ]
        if self.config.wordlist:
            listed = wordlist.has(lemmas.strings)
            features += [(listed,), (listed, tree), (listed, tree == 0)]
        templates = [*features, *((*feature, upos) for feature in features)]
        templates += [(tree, upos, feats), (tree, forms.endings(3)[groups], upos, feats)]
        parsed = [parse_feats(word.feats) for word in words]
        for category in self.inventory.categories:
            value = hashes([values.get(category, "") for values in parsed])[groups]
            templates += [(tree, upos, value), (lemmas.endings(2), upos, value)]
        return lemmas, Choices.of(groups, templates, (tree <= 0).astype(np.int16), _BITS)

    def save(self, folder: Path) -> None:
        (folder / TABLES_FILE).write_text(json.dumps(asdict(self.inventory)))
        storing.save(self.ranker, folder / WEIGHTS_FILE)

    @classmethod
    def load(cls, config: EditTreeConfig, folder: Path) -> Self:
        inventory = Inventory(**json.loads((folder / TABLES_FILE).read_bytes()))
        return cls(config, inventory, storing.load(Ranker, folder / WEIGHTS_FILE))
