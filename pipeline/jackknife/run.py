"""The job."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from morphray.models import conllu
from morphray.models.config import LEXICON_FILE
from morphray.models.scoring import Scores, score_tags
from morphray.models.tags import Tag
from morphray.models.training.sources import examples_of, rule_for
from morphray.pipeline.analysers.hints import Hints
from morphray.pipeline.export.destination import write_file
from morphray.pipeline.jackknife.folds import Fold, make_folds
from morphray.pipeline.jackknife.output import Tagged, as_conllu, as_parquet
from morphray.pipeline.runtime.session import is_embedded, usable_cpus
from morphray.pipeline.training.data import Material
from morphray.pipeline.training.job import read_lexicon
from morphray.pipeline.training.recipe import Recipe
from morphray.pipeline.training.trainer import train_tagger
from morphray.pipeline.training.workers import Workers


@dataclass(frozen=True)
class JackknifeJob:
    treebank: str
    output: str
    recipe: Recipe
    n_folds: int
    work: str
    lexicon: str | None = None


def jackknife(job: JackknifeJob) -> list[Scores]:
    """Write the re-tagged treebank, and return each fold's scores."""
    blocks = list(conllu.read_blocks(job.treebank))
    sentences = [block for block in blocks if block.words]
    folds = make_folds(sentences, job.n_folds)
    at_once = min(job.n_folds, usable_cpus()) if is_embedded() else job.n_folds
    with tempfile.TemporaryDirectory() as folder, Workers(1, at_once) as workers:
        if job.recipe.analyser == "lexicon":
            Path(folder, LEXICON_FILE).write_bytes(read_lexicon(job.lexicon, job.recipe.lang))
        retag = partial(_retag, job, sentences, Hints(job.recipe.analyser, Path(folder)), workers)
        tags, scores = zip(*workers.side_by_side(retag, list(enumerate(folds, 1))), strict=True)
    encode = as_parquet if job.output.lower().endswith(".parquet") else as_conllu
    write_file(encode(_in_order(blocks, folds, tags)), job.output)
    return list(scores)


def _retag(
    job: JackknifeJob,
    sentences: Sequence[conllu.Sentence],
    hints: Hints,
    workers: Workers,
    numbered: tuple[int, Fold],
) -> tuple[list[Tag], Scores]:
    """Train a new tagger, vocabulary and tagset included, on the other folds alone; then tag this one."""
    number, fold = numbered
    recipe = job.recipe
    rule = rule_for(job.treebank, recipe.files)
    as_given = rule.model_copy(update={"join_hyphens": False})
    train, dev, held_out = ([sentences[i] for i in part] for part in fold)
    material = Material(hints, list(examples_of(dev, as_given)))
    course = material.course(recipe.tagger, recipe.schedule, examples_of(train, rule))
    tagger = train_tagger(course, job.work, workers, f"fold-{number}").tagger
    gold = material.labelled(examples_of(held_out, as_given))
    tagging = tagger.tag(gold.batch)
    return [tagging.tags[i] for i in tagging.words], score_tags(gold, tagging)


def _in_order(
    blocks: Sequence[conllu.Sentence], folds: Sequence[Fold], tags: Sequence[list[Tag]]
) -> list[Tagged]:
    fold_of = {int(i): number for number, fold in enumerate(folds) for i in fold.held_out}
    numbers, remaining = iter(sorted(fold_of)), [iter(of_fold) for of_fold in tags]
    tagged: list[Tagged] = []
    for block in blocks:
        if block.words:
            fold = fold_of[next(numbers)]
            tagged.append((block, fold + 1, [next(remaining[fold]) for _ in block.words]))
        else:
            tagged.append((block, None, []))
    return tagged
