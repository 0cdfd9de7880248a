"""The whole of `morphray grid`."""

import hashlib
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from threading import Lock

from morphray.models import store
from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import write_file
from morphray.pipeline.experiments.grid.baseline import evaluate_vabamorf
from morphray.pipeline.experiments.grid.config import Grid
from morphray.pipeline.experiments.grid.corpora import CorpusSplit, digest_of, find_files, split_of
from morphray.pipeline.experiments.grid.tables import GridResult, tables
from morphray.pipeline.experiments.runner import Trial, run_trials, select_rows
from morphray.pipeline.training.evaluation import evaluate_tagger
from morphray.pipeline.training.job import train_with
from morphray.pipeline.training.recipe import Recipe, TrainJob
from morphray.pipeline.training.workers import TrainingWorkers


@dataclass(frozen=True)
class GridJob:
    grid: Grid
    folders: Mapping[str, str]
    """Where each corpus is. The others are not run, and keep what results they have."""
    output: str
    preset: str = "reduced"
    only: Sequence[str] = ("*",)
    at_once: int = 1
    vectors: str | None = None


@dataclass
class GridTrial(Trial):
    """One row on one corpus."""

    job: GridJob
    corpus: str
    row: str
    recipe: Recipe | None
    """None for the baseline."""
    data: str | None
    """A digest of the files; None if the job does not have them."""
    split: CorpusSplit | None = None

    def __post_init__(self) -> None:
        self.name = f"{self.corpus}-{self.row}"
        self._folder = f"{self.job.output}/{self.job.preset}/{self.corpus}/{self.row}"
        settings = self.recipe.model_dump_json(exclude_defaults=True) if self.recipe else ""
        self._settings = hashlib.sha256(settings.encode()).hexdigest()[:16]

    @property
    def url(self) -> str:
        return f"{self._folder}/result.json"

    def result(self) -> GridResult | None:
        """The stored one, unless the recipe or the files have changed since."""
        result = GridResult.model_validate_json(stored) if (stored := self.stored()) else None
        return (
            result
            if result and result.settings == self._settings and self.data in (None, result.data)
            else None
        )

    def is_done(self) -> bool:
        return self.result() is not None

    def run(self, workers: TrainingWorkers) -> bytes:
        assert self.split
        assert self.data
        scores, f1 = self._score(self.split, workers)
        return (
            GridResult(settings=self._settings, data=self.data, scores=scores, f1=f1)
            .model_dump_json(indent=2)
            .encode()
        )

    def _score(
        self, split: CorpusSplit, workers: TrainingWorkers
    ) -> tuple[dict[str, float], dict[str, float]]:
        job, recipe = self.job, self.recipe
        if recipe is None:
            return evaluate_vabamorf(split.train, split.test, job.grid.corpora[self.corpus].format), {}
        model, work = f"{self._folder}/model", f"{job.output}/work"
        vectors = job.vectors if _takes_vectors(recipe) else None
        training = TrainJob(recipe, [split.train], split.dev, model, work, overwrite=True, vectors=vectors)
        train_with(workers, training, self.name)
        return evaluate_tagger(split.test, store.locate(recipe.lang, model))


def run_grid(job: GridJob) -> str:
    """Run the chosen trials that have no result yet, and return the tables of all that have one."""
    grid, writing = job.grid, Lock()
    if unknown := job.folders.keys() - grid.corpora.keys():
        raise MorphrayError(f"the grid has no corpus {min(unknown)}: choose from {', '.join(grid.corpora)}")
    recipes = {
        name: row.load_recipe(job.preset) for name, row in grid.rows.items() if row.recipe or row.baseline
    }
    cells = [
        (name, row)
        for name, corpus in grid.corpora.items()
        for row in recipes
        if row in (corpus.rows or recipes)
    ]
    chosen = select_rows(dict.fromkeys(row for name, row in cells if name in job.folders), job.only)
    files = {name: find_files(folder, grid.corpora[name]) for name, folder in job.folders.items()}
    digests, of_vectors = (
        {name: digest_of(urls) for name, urls in files.items()},
        digest_of(filter(None, [job.vectors])),
    )

    def trial(corpus: str, row: str) -> GridTrial:
        data = digests[corpus] + of_vectors * _takes_vectors(recipes[row]) if corpus in digests else None
        return GridTrial(job, corpus, row, recipes[row], data)

    def write_tables() -> str:
        with writing:
            text = tables(grid, {(t.corpus, t.row): result for t in trials if (result := t.result())})
            write_file([text.encode()], f"{job.output}/{job.preset}/tables.md")
        return text

    trials = [trial(*cell) for cell in cells]
    pending = [t for t in trials if t.data and t.row in chosen and not t.is_done()]
    with (
        tempfile.TemporaryDirectory() as scratch,
        TrainingWorkers(1, min(job.at_once, len(pending) or 1)) as workers,
    ):
        needed = dict.fromkeys(t.corpus for t in pending)
        splits = {name: split_of(files[name], grid.corpora[name], f"{scratch}/{name}") for name in needed}
        run_trials((replace(t, split=splits[t.corpus]) for t in pending), workers, write_tables)
    return write_tables()


def _takes_vectors(recipe: Recipe | None) -> bool:
    return recipe is not None and recipe.tagger.kind == "paper"
