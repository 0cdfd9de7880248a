"""Accuracy on gold tokens. A word counts only in the scores for which its label is known."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cache
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from morphray.models.base.arrays import Mask
from morphray.models.data.labels import Label, LabelledBatch
from morphray.models.data.tags import Tag, Tagging, parse_feats
from morphray.models.lemmatizers.base import Lemmas
from morphray.models.lemmatizers.marks import strip_marks
from morphray.models.scoring.lemmas import PlainLemma
from morphray.models.scoring.selection import ALL_WORDS, WordSelection

Scores = dict[str, float]
"""`words` and `separated_verbs` are counts, and the rest are percentages."""

_METRICS = ("upos", "xpos", "feats", "upos_feats", "full_tag", "lemma", "lemma_marked", "lemma_plain")
_CONFIDENCE_BINS = 10


def score_tags(gold: LabelledBatch, tagging: Tagging) -> Scores:
    judge = cache(_judge_tag)
    pairs = zip(gold.words, tagging.words, strict=True)
    return _average([judge(gold.labels[label], tagging.tags[tag]) for label, tag in pairs])


def feature_f1(gold: LabelledBatch, tagging: Tagging, selection: WordSelection = ALL_WORDS) -> Scores:
    """For `POS` and each feature of the gold words, the mean F1 of its values; the commonest comes first.

    The values are those that either side has. Lacking the feature is not one of them, and `Int,Rel` is two.
    """
    wanted, found, right = (Counter[tuple[str, str]]() for _ in range(3))
    chosen = np.stack([gold.words, tagging.words], 1)[selection(gold)]
    pairs, counts = np.unique(chosen, axis=0, return_counts=True)
    for (label, tag), count in zip(pairs.tolist(), counts.tolist(), strict=True):
        theirs, ours = _comparable(gold.labels[label], tagging.tags[tag])
        for counter, values in ((wanted, theirs), (found, ours), (right, theirs & ours)):
            counter.update(dict.fromkeys(values, count))
    f1, uses = defaultdict(list), Counter[str]()
    for value, count in sorted((wanted + found).items()):
        f1[value[0]].append(200 * right[value] / count)
        uses[value[0]] += wanted[value]
    return {name: round(fmean(f1[name]), 2) for name, count in uses.most_common() if count}


def _comparable(label: Label, tag: Tag) -> tuple[set[tuple[str, str]], set[tuple[str, str]]]:
    """The values of both, in the categories that the label speaks of."""

    def values(upos: str | None, feats: str | None) -> set[tuple[str, str]]:
        features = parse_feats(feats) if feats and label.feats else {}
        names = features.keys() & label.only if label.only else features
        known = {(name, value) for name in names for value in features[name].split(",")}
        return known | {("POS", upos)} if upos and label.upos else known

    return values(label.upos, label.feats), values(tag.upos, tag.feats)


def calibration_error(confidence: NDArray[np.floating], right: Mask) -> float:
    """The expected calibration error in percent: the mean gap between confidence and accuracy, by bins."""
    bins = np.minimum(confidence * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(np.int64)
    return round(100 * float(np.abs(np.bincount(bins, confidence - right)).sum()) / len(right), 2)


def score(
    gold: LabelledBatch,
    plain: Sequence[PlainLemma],
    tagging: Tagging,
    lemmas: Lemmas,
    marks: str,
    seen: Container[str],
    selection: WordSelection = ALL_WORDS,
) -> dict[str, Scores]:
    """Scores for `all` selected words, and for the `seen` and `unseen` forms among them."""
    chosen, verdicts = selection(gold), list(_judge_words(gold, plain, tagging, lemmas, marks))
    is_seen = np.array([form in seen for form in gold.batch.forms.to_pylist()], bool)[gold.batch.words]
    is_whole, right = gold.wholly_labelled(), gold.right_tags(tagging)

    def scores(group: Mask) -> Scores:
        judged = [verdicts[word] for word in np.flatnonzero(group)]
        found = _average(judged)
        if joined := [verdict["joined"] for verdict in judged if "joined" in verdict]:
            found |= {"separated_verbs": len(joined), "joined": round(100 * fmean(joined), 2)}
        if (whole := group & is_whole).any():
            found["calibration_error"] = calibration_error(tagging.confidence[whole], right[whole])
        return found

    return {"all": scores(chosen), "seen": scores(chosen & is_seen), "unseen": scores(chosen & ~is_seen)}


def _judge_words(
    gold: LabelledBatch, plain: Sequence[PlainLemma], tagging: Tagging, lemmas: Lemmas, marks: str
) -> Iterator[dict[str, bool]]:
    judge_tag = cache(_judge_tag)
    found_plain, found_marked = (
        side.take(lemmas.words).to_pylist() for side in (lemmas.plain, lemmas.marked)
    )
    for word, wanted in enumerate(gold.lemmas):
        verdict = dict(judge_tag(gold.labels[gold.words[word]], tagging.tags[tagging.words[word]]))
        if wanted is not None:
            verdict["lemma"] = found_plain[word] == plain[word].lemma
            verdict["lemma_marked"] = found_marked[word] == wanted
            verdict["lemma_plain"] = strip_marks(found_marked[word], marks) == strip_marks(wanted, marks)
            if plain[word].separated:
                verdict["joined"] = verdict["lemma"]
        yield verdict


def _judge_tag(label: Label, tag: Tag) -> dict[str, bool]:
    verdict = {}
    if label.upos is not None:
        verdict["upos"] = tag.upos == label.upos
    if label.xpos is not None:
        verdict["xpos"] = tag.xpos == label.xpos
    if label.feats is not None:
        verdict["feats"] = label._replace(upos=None).allows(tag)
    if {"upos", "feats"} <= verdict.keys():
        verdict["upos_feats"] = verdict["upos"] and verdict["feats"]
        if "xpos" in verdict:
            verdict["full_tag"] = verdict["upos_feats"] and verdict["xpos"]
    return verdict


def _average(verdicts: list[dict[str, bool]]) -> Scores:
    columns = defaultdict(list)
    for verdict in verdicts:
        for metric, right in verdict.items():
            columns[metric].append(right)
    shares = {m: round(100 * sum(columns[m]) / len(columns[m]), 2) for m in _METRICS if m in columns}
    return {"words": len(verdicts), **shares}
