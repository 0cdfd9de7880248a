"""The whole of `morphray train`."""

import sys
import tempfile
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import fsspec

from morphray.models import store
from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import open_text, reaching
from morphray.models.config import CARD_FILE, LEXICON_FILE, ModelConfig
from morphray.models.scoring.words import Scores
from morphray.models.taggers.paper.vectors import Vectors
from morphray.models.training.loop import Course
from morphray.models.training.sources import Example, read_examples, rule_for
from morphray.pipeline.analysers.hints import Hints
from morphray.pipeline.analysers.stored import save_analyses
from morphray.pipeline.analysers.vabamorf import Vabamorf
from morphray.pipeline.corpus.locations import refuse_fleeting
from morphray.pipeline.training.assembly import Assembly
from morphray.pipeline.training.card import write_card
from morphray.pipeline.training.config import TrainJob
from morphray.pipeline.training.data import Material
from morphray.pipeline.training.distillation import completed, model_labelled
from morphray.pipeline.training.evaluation import evaluate_words
from morphray.pipeline.training.recipe import Recipe, Teacher
from morphray.pipeline.training.rewriting import rewritten
from morphray.pipeline.training.trainer import train_tagger
from morphray.pipeline.training.unlabelled import commonest_forms, shards
from morphray.pipeline.training.workers import Workers


def train(job: TrainJob) -> dict[str, Scores]:
    """Make a model, and return its scores on dev."""
    with Workers(job.n_workers) as workers:
        return train_with(workers, job, "tagger")


def train_with(workers: Workers, job: TrainJob, role: str) -> dict[str, Scores]:
    """The same with workers that other jobs may be using. `role` names the job in reports of progress."""
    _check(job)
    recipe = job.recipe
    gold = _examples(job.train, recipe)
    dev_rule = rule_for(job.dev, recipe.files).as_given()
    kept = store.locate(recipe.lang, job.tagger) if job.tagger else None
    with tempfile.TemporaryDirectory() as scratch:
        folder, model = Path(scratch), Path(scratch, "model")
        hints = Hints(ModelConfig.load(kept).analyser, kept) if kept else _new_hints(job, folder)
        vectors = read_vectors(job.vectors, recipe)
        material = Material(hints, list(read_examples(job.dev, dev_rule)), vectors)
        wordlist, jackknifed = read_wordlist(job.wordlist), _examples(job.jackknifed, recipe)
        assembly = Assembly(recipe, material, wordlist, [*folder.iterdir()], jackknifed)
        if kept:
            assembly.save_with_tagger_of(kept, gold, model)
        else:
            if recipe.teacher and job.unlabelled:
                gold, course = _distil(job, recipe.teacher, gold, assembly, workers)
            else:
                course = material.course(recipe.tagger, recipe.schedule, gold)
            assembly.save(recipe.tagger, train_tagger(course, job.work, workers, role).tagger, gold, model)
        scores = evaluate_words(job.dev, model, dev_rule)
        write_card(model / CARD_FILE, job, scores)
        store.publish(model, job.output)
    return scores


def _examples(urls: Sequence[str], recipe: Recipe) -> list[Example]:
    return [example for url in urls for example in read_examples(url, rule_for(url, recipe.files))]


def _new_hints(job: TrainJob, folder: Path) -> Hints:
    """With the analyser's files put into `folder`."""
    recipe = job.recipe
    copy_lexicon(job.lexicon, recipe, folder)
    if recipe.stored_analyses and job.unlabelled:
        forms = commonest_forms(job.unlabelled, recipe.lang, recipe.stored_analyses)
        save_analyses(Vabamorf(), forms, folder)
    return Hints(recipe.analyser, folder)


def _distil(
    job: TrainJob, plan: Teacher, gold: list[Example], assembly: Assembly, workers: Workers
) -> tuple[list[Example], Course]:
    """Train a teacher. Return the examples as it completes them, and the student's course."""
    recipe, material = job.recipe, assembly.material
    # The text comes first, so that a bad file fails early.
    text = [
        [rewritten(sentence, plan.rewrites) for sentence in shard]
        for shard in shards(job.unlabelled, recipe.lang, plan.n_words)
    ]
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
    if job.jackknifed and not job.recipe.lemmatizer.guessing:
        raise MorphrayError("--jackknifed needs a recipe whose lemmatizer has `guessing`")
    if job.tagger and (job.unlabelled or job.lexicon or job.vectors):
        raise MorphrayError(
            "--unlabelled, --lexicon and --vectors are for training a tagger, not for --tagger"
        )
    refuse_fleeting(job.output)
    with reaching(job.output, "write"):
        fs, root = fsspec.url_to_fs(job.output)
        if not job.overwrite and (fs.isfile(root) or fs.find(root, maxdepth=1, withdirs=True)[1:]):
            raise MorphrayError(f"{root} is not empty: choose another --output, or add --overwrite")
        fs.makedirs(root, exist_ok=True)


def copy_lexicon(url: str | None, recipe: Recipe, folder: Path) -> None:
    """If the recipe has a use for one. Without `url`, it is the shipped one."""
    if recipe.analyser != "lexicon":
        if url:
            raise MorphrayError("--lexicon needs a recipe with `analyser: lexicon`")
        return
    shipped = store.SHIPPED / recipe.lang / LEXICON_FILE
    if url is None and not shipped.exists():
        raise MorphrayError(
            f"no lexicon ships for {recipe.lang!r}: give --lexicon a file made by `morphray lexicon`"
        )
    with reaching(url := url or str(shipped)), fsspec.open(url, expand=False) as file:
        (folder / LEXICON_FILE).write_bytes(file.read())


def read_vectors(url: str | None, recipe: Recipe) -> Vectors | None:
    if url is None:
        return None
    if recipe.tagger.kind != "paper":
        raise MorphrayError("--vectors needs a recipe whose tagger has `kind: paper`")
    return Vectors.read(url, recipe.tagger.word_width)


def read_wordlist(url: str | None) -> list[str]:
    """A word on each line, or first on each line of a table."""
    if url is None:
        return []
    with open_text(url) as lines:
        return list(dict.fromkeys(word for line in lines if (word := line.partition("\t")[0].strip())))
