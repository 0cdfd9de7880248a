"""The whole of `morphray grid`."""

import hashlib
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from threading import Lock

from morphray.models import store
from morphray.models.base.errors import MorphrayError
from morphray.pipeline.experiments.grid.baseline import evaluate_vabamorf
from morphray.pipeline.experiments.grid.config import Grid
from morphray.pipeline.experiments.grid.corpora import Split, digest_of, find_files, split_of
from morphray.pipeline.experiments.grid.results import Result, write
from morphray.pipeline.experiments.grid.tables import tables
from morphray.pipeline.training.config import TrainJob
from morphray.pipeline.training.evaluation import evaluate_tagger
from morphray.pipeline.training.job import train_with
from morphray.pipeline.training.recipe import Recipe
from morphray.pipeline.training.workers import Workers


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


@dataclass(frozen=True)
class _Cell:
    corpus: str
    row: str
    recipe: Recipe | None
    """None for the baseline."""
    folder: str

    @property
    def settings(self) -> str:
        return hashlib.sha256(self.recipe.model_dump_json().encode()).hexdigest()[:16] if self.recipe else ""

    @property
    def takes_vectors(self) -> bool:
        return self.recipe is not None and self.recipe.tagger.kind == "paper"

    def result(self) -> Result | None:
        result = Result.load(self.folder)
        return result if result and result.settings == self.settings else None


def run_grid(job: GridJob) -> str:
    """Fill the chosen cells that have no result yet, and return the tables of all that have one."""
    grid, cells = job.grid, _cells(job)
    chosen = _chosen(job, cells)
    files = {name: find_files(folder, grid.corpora[name]) for name, folder in job.folders.items()}
    digests = {name: digest_of(urls) for name, urls in files.items()}
    of_vectors = digest_of([job.vectors]) if job.vectors else ""
    writing = Lock()

    def data(cell: _Cell) -> str:
        return digests[cell.corpus] + (of_vectors if cell.takes_vectors else "")

    def current(cell: _Cell) -> Result | None:
        result = cell.result()
        return None if result and cell.corpus in digests and result.data != data(cell) else result

    def write_tables() -> str:
        with writing:
            text = tables(grid, {(c.corpus, c.row): result for c in cells if (result := current(c))})
            write(f"{job.output}/{job.preset}/tables.md", text)
        return text

    def fill(cell: _Cell) -> None:
        scores, f1 = _score(job, cell, splits[cell.corpus], workers)
        Result(settings=cell.settings, data=data(cell), scores=scores, f1=f1).save(cell.folder)
        print(f"{cell.corpus}-{cell.row}: {scores['accuracy']:.2f}% right on test", file=sys.stderr)
        write_tables()

    pending = [cell for cell in chosen if not current(cell)]
    trained = [cell for cell in pending if cell.recipe]
    with tempfile.TemporaryDirectory() as scratch, Workers(1, min(job.at_once, len(trained) or 1)) as workers:
        needed = dict.fromkeys(cell.corpus for cell in pending)
        splits = {name: split_of(files[name], grid.corpora[name], f"{scratch}/{name}") for name in needed}
        for cell in pending:
            if not cell.recipe:
                fill(cell)
        workers.side_by_side(fill, trained)
    return write_tables()


def _cells(job: GridJob) -> list[_Cell]:
    rows = {name: row for name, row in job.grid.rows.items() if row.recipe or row.baseline}
    recipes = {name: row.load_recipe(job.preset) for name, row in rows.items()}
    return [
        _Cell(name, row, recipe, f"{job.output}/{job.preset}/{name}/{row}")
        for name, corpus in job.grid.corpora.items()
        for row, recipe in recipes.items()
        if corpus.rows is None or row in corpus.rows
    ]


def _chosen(job: GridJob, cells: list[_Cell]) -> list[_Cell]:
    if unknown := job.folders.keys() - job.grid.corpora.keys():
        raise MorphrayError(
            f"the grid has no corpus {min(unknown)}: choose from {', '.join(job.grid.corpora)}"
        )
    cells = [cell for cell in cells if cell.corpus in job.folders]
    for pattern in job.only:
        if not any(fnmatchcase(cell.row, pattern) for cell in cells):
            rows = ", ".join(dict.fromkeys(cell.row for cell in cells))
            raise MorphrayError(f"no row matches {pattern}: choose from {rows}")
    return [cell for cell in cells if any(fnmatchcase(cell.row, pattern) for pattern in job.only)]


def _score(
    job: GridJob, cell: _Cell, split: Split, workers: Workers
) -> tuple[dict[str, float], dict[str, float]]:
    if cell.recipe is None:
        return evaluate_vabamorf(split.train, split.test, job.grid.corpora[cell.corpus].format), {}
    model, work = f"{cell.folder}/model", f"{job.output}/work"
    vectors = job.vectors if cell.takes_vectors else None
    training = TrainJob(cell.recipe, [split.train], split.dev, model, work, overwrite=True, vectors=vectors)
    train_with(workers, training, f"{cell.corpus}-{cell.row}")
    return evaluate_tagger(split.test, store.locate(cell.recipe.lang, model))
