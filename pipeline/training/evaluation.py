"""Scoring a model against a CoNLL-U file."""

import time
from collections.abc import Sequence
from pathlib import Path

import torch

from morphray.models import store
from morphray.models.base.errors import MorphrayError
from morphray.models.data import conllu
from morphray.models.data.hyphens import join_hyphens
from morphray.models.data.labels import Labelled
from morphray.models.data.tags import parse_feats
from morphray.models.model import Model
from morphray.models.scoring.raw import score_raw
from morphray.models.scoring.selection import ALL_WORDS, WordSelection
from morphray.models.scoring.words import Scores, feature_f1, label_accuracy, score
from morphray.models.training.config import FileRule
from morphray.models.training.sources import read_examples
from morphray.pipeline.analysers.hints import Hints
from morphray.pipeline.annotator import Annotator
from morphray.pipeline.filtering import annotated


def refuse_unknown(gold_url: str, upos: str | None, features: Sequence[str]) -> None:
    """A name that the file lacks would score no words, or all of them as right."""
    rows = [row for sentence in conllu.read(gold_url) for row in sentence.words]
    tags = {row[conllu.UPOS] for row in rows} - {"_"}
    names = {name for feats in {row[conllu.FEATS] for row in rows} for name in parse_feats(feats)}
    for kind, wanted, known in ("UPOS", [upos] if upos else [], tags), ("feature", features, names):
        if unknown := [name for name in wanted if name not in known]:
            listed = ", ".join(sorted(known)) or "none"
            raise MorphrayError(f"{gold_url} has no {kind} {unknown[0]!r}: it has {listed}")


def evaluate_words(
    gold_url: str, folder: Path, rule: FileRule, selection: WordSelection = ALL_WORDS
) -> dict[str, Scores]:
    """Accuracy on the file's own words, for what counts by `rule`."""
    model = Model.load(folder)
    gold = Hints(model.config.analyser, folder).labelled(_read(gold_url, rule))
    annotation = model.annotate(gold.batch)
    seen = store.seen_forms(folder)
    return score(gold, annotation.tagging, annotation.lemmas, model.config.lemmatizer.marks, seen, selection)


def evaluate_features(
    gold_url: str, folder: Path, rule: FileRule, selection: WordSelection = ALL_WORDS
) -> Scores:
    """The macro-averaged F1 of each feature, on the file's own words."""
    model = Model.load(folder)
    gold = Hints(model.config.analyser, folder).labelled(_read(gold_url, rule))
    return feature_f1(gold, model.tagger.tag(gold.batch), selection)


def evaluate_tagger(gold_url: str, folder: Path) -> tuple[Scores, Scores]:
    """The accuracy and speed of a model's analyser and tagger, and the F1 of each feature.

    It sets torch to one thread and counts that thread's CPU time, so other work may go on meanwhile.
    """
    torch.set_num_threads(1)
    model, written = Model.load(folder), _read(gold_url, FileRule())
    hints = Hints(model.config.analyser, folder)
    start = time.thread_time()
    gold = hints.labelled(written)
    tagging = model.tagger.tag(gold.batch)
    speed = round(len(gold.words) / (time.thread_time() - start))
    scores = {"accuracy": round(label_accuracy(gold, tagging), 2), "words_per_second": speed}
    return scores, feature_f1(gold, tagging)


def evaluate_raw(gold_url: str, annotator: Annotator, *, whole_hyphens: bool = False) -> Scores:
    """F1 when the sentences' texts are joined by single spaces and segmented anew."""
    gold = list(conllu.read(gold_url))
    if not gold:
        raise MorphrayError(f"{gold_url} holds no sentences")
    written, _ = annotated(" ".join(map(_text, gold)), annotator)
    found = list(conllu.parse(written.decode().split("\n"), "output"))
    return score_raw([join_hyphens(sentence) for sentence in gold] if whole_hyphens else gold, found)


def _read(url: str, rule: FileRule) -> Labelled:
    return Labelled.from_sentences(example.words for example in read_examples(url, rule))


def _text(sentence: conllu.Sentence) -> str:
    """The stated text has the true spacing, but is of no use unless it has the tokens' characters."""
    stated, rebuilt = sentence.comment("text") or "", sentence.text()
    return stated if "".join(stated.split()) == "".join(rebuilt.split()) else rebuilt
