"""CoNLL-U files as labelled sentences, with only the columns that count in each."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple

from morphray.models.base.errors import MorphrayError
from morphray.models.data import conllu
from morphray.models.data.conllu import FEATS, FORM, LEMMA, UPOS, XPOS
from morphray.models.data.hyphens import join_hyphens
from morphray.models.data.labels import Label, LabelledWord
from morphray.models.data.tags import format_feats, parse_feats
from morphray.models.training.config import FileRule


class TrainingExample(NamedTuple):
    words: Sequence[LabelledWord]
    repeat: int = 1


def rule_for(url: str, rules: Sequence[FileRule]) -> FileRule:
    return next((rule for rule in rules if fnmatchcase(PurePosixPath(url).name, rule.match)), FileRule())


def read_examples(url: str, rule: FileRule) -> Iterator[TrainingExample]:
    if not (sentences := list(conllu.read(url))):
        raise MorphrayError(f"{url} holds no sentences")
    return examples_of(sentences, rule)


def examples_of(sentences: Sequence[conllu.ConlluSentence], rule: FileRule) -> Iterator[TrainingExample]:
    """`_` is an unknown lemma, UPOS or XPOS. In FEATS it is unknown only if no word at all has features."""
    has_feats = "feats" in rule.columns and any(row[FEATS] != "_" for s in sentences for row in s.words)
    has_lemmas = "lemma" in rule.columns or "plain_lemma" in rule.columns

    @cache
    def label(upos: str, xpos: str, feats: str) -> Label:
        counts = has_feats and upos != "_" and (rule.features_of is None or upos in rule.features_of)
        return Label(
            upos if "upos" in rule.columns and upos != "_" else None,
            xpos if "xpos" in rule.columns and xpos != "_" else None,
            format_feats(parse_feats(feats)) if counts else None,
            rule.features if counts else None,
        )

    def word(row: list[str]) -> LabelledWord:
        lemma = row[LEMMA] if has_lemmas and row[LEMMA] and (row[LEMMA] != "_" or row[FORM] == "_") else None
        return LabelledWord(
            row[FORM], lemma, label(row[UPOS], row[XPOS], row[FEATS]), "lemma" in rule.columns
        )

    for sentence in sentences:
        rows = sentence.words
        yield TrainingExample([word(row) for row in rows], rule.repeat)
        if rule.join_hyphens and len(joined := join_hyphens(sentence).words) < len(rows):
            yield TrainingExample([word(row) for row in joined], rule.repeat)
