"""The whole of `morphray train`."""

import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import fsspec

from morphray.models import store
from morphray.models.config import CARD_FILE, LEXICON_FILE
from morphray.models.errors import MorphrayError
from morphray.models.scoring import Scores
from morphray.models.taggers.paper.vectors import Vectors
from morphray.models.training.loop import Course
from morphray.models.training.sources import Example, read_examples, rule_for
from morphray.pipeline.analysers.hints import Hints
from morphray.pipeline.analysers.stored import save_analyses
from morphray.pipeline.analysers.vabamorf import Vabamorf
from morphray.pipeline.evaluation import evaluate_words
from morphray.pipeline.training.assembly import Assembly
from morphray.pipeline.training.card import write_card
from morphray.pipeline.training.data import Material
from morphray.pipeline.training.distillation import completed, model_labelled
from morphray.pipeline.training.recipe import Recipe, Teacher
from morphray.pipeline.training.trainer import train_tagger
from morphray.pipeline.training.unlabelled import commonest_forms, shards
from morphray.pipeline.training.workers import Workers


@dataclass(frozen=True)
class TrainJob:
    recipe: Recipe
    train: Sequence[str]
    dev: str
    output: str
    work: str
    unlabelled: Sequence[str] = ()
    lexicon: str | None = None
    wordlist: str | None = None
    n_workers: int = 1
    overwrite: bool = False
    vectors: str | None = None


def train(job: TrainJob) -> dict[str, Scores]:
    """Make a model, and return its scores on dev."""
    with Workers(job.n_workers) as workers:
        return train_with(workers, job, "tagger")


def train_with(workers: Workers, job: TrainJob, role: str) -> dict[str, Scores]:
    """The same with workers that other jobs may be using. `role` names the job in reports of progress."""
    _check(job)
    recipe = job.recipe
    lexicon = read_lexicon(job.lexicon, recipe.lang) if recipe.analyser == "lexicon" else None
    vectors = _vectors(job.vectors, recipe) if job.vectors else None
    gold = [example for url in job.train for example in read_examples(url, rule_for(url, recipe.files))]
    dev_rule = rule_for(job.dev, recipe.files).model_copy(update={"join_hyphens": False})
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if lexicon is not None:
            (folder / LEXICON_FILE).write_bytes(lexicon)
        if recipe.stored_analyses and job.unlabelled:
            forms = commonest_forms(job.unlabelled, recipe.lang, recipe.stored_analyses)
            save_analyses(Vabamorf(), forms, folder)
        material = Material(Hints(recipe.analyser, folder), list(read_examples(job.dev, dev_rule)), vectors)
        assembly = Assembly(
            recipe, material, _wordlist(job.wordlist) if job.wordlist else [], [*folder.iterdir()]
        )
        if recipe.teacher and job.unlabelled:
            gold, course = _distil(job, recipe.teacher, gold, assembly, workers)
        else:
            course = material.course(recipe.tagger, recipe.schedule, gold)
        tagger = train_tagger(course, job.work, workers, role).tagger
        assembly.save(recipe.tagger, tagger, gold, model := folder / "model")
        scores = evaluate_words(job.dev, model, dev_rule)
        write_card(model / CARD_FILE, recipe, job.train, job.unlabelled, job.dev, scores, job.vectors)
        store.publish(model, job.output)
    return scores


def _distil(
    job: TrainJob, plan: Teacher, gold: list[Example], assembly: Assembly, workers: Workers
) -> tuple[list[Example], Course]:
    """Train a teacher. Return the examples as it completes them, and the student's course."""
    recipe, material = job.recipe, assembly.material
    text = list(shards(job.unlabelled, recipe.lang, plan.n_words))  # first, so that a bad file fails early
    teacher = train_tagger(material.course(plan.tagger, plan.schedule, gold), job.work, workers, "teacher")
    gold = completed(gold, teacher, material)
    if not store.exists(teacher.model_url):
        with tempfile.TemporaryDirectory() as folder:
            assembly.save(plan.tagger, teacher.tagger, gold, Path(folder))
            store.publish(Path(folder), teacher.model_url)
    print(f"teacher: usable as --model {teacher.model_url}", file=sys.stderr)
    examples = chain(
        (Example(words, repeat * plan.gold_repeat) for words, repeat in gold),
        model_labelled(text, recipe.lang, teacher, workers),
    )
    schedule = recipe.schedule.model_copy(update={"epochs": plan.student_epochs})
    return gold, material.course(recipe.tagger, schedule, examples)


def _check(job: TrainJob) -> None:
    if job.unlabelled and not (job.recipe.teacher or job.recipe.stored_analyses):
        raise MorphrayError("--unlabelled needs a recipe with `teacher` or `stored_analyses`")
    if job.lexicon and job.recipe.analyser != "lexicon":
        raise MorphrayError("--lexicon needs a recipe with `analyser: lexicon`")
    fs, root = fsspec.url_to_fs(job.output)
    if not job.overwrite and (fs.isfile(root) or fs.find(root, maxdepth=1, withdirs=True)[1:]):
        raise MorphrayError(f"{root} is not empty: choose another --output, or add --overwrite")


def read_lexicon(url: str | None, lang: str) -> bytes:
    try:
        with fsspec.open(url or str(store.SHIPPED / lang / LEXICON_FILE), expand=False) as file:
            return bytes(file.read())
    except OSError as error:
        raise MorphrayError(f"give --lexicon a file made by `morphray lexicon`: {error}") from None


def _vectors(url: str, recipe: Recipe) -> Vectors:
    if recipe.tagger.kind != "paper":
        raise MorphrayError("--vectors needs a recipe whose tagger has `kind: paper`")
    return Vectors.read(url, recipe.tagger.word_width)


def _wordlist(url: str) -> list[str]:
    try:
        with fsspec.open(url, "rt", encoding="utf-8-sig", compression="infer", expand=False) as lines:
            return [word for line in lines if (word := line.strip())]
    except (OSError, EOFError, UnicodeDecodeError) as error:
        raise MorphrayError(f"cannot read the word list, which must be UTF-8: {error}") from None
