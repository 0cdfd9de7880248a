"""What both papers' experiments share: choosing rows, running trials once, and tables in Markdown."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from fnmatch import fnmatchcase

import fsspec

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import storage_errors, write_file
from morphray.pipeline.training.workers import TrainingWorkers


class Trial(ABC):
    """One model, trained and tested. Its result is a file, so that a rerun skips it."""

    name: str

    @property
    @abstractmethod
    def url(self) -> str:
        """Of the result."""

    @abstractmethod
    def run(self, workers: TrainingWorkers) -> bytes:
        """The content of the result."""

    def stored(self) -> bytes | None:
        with storage_errors(self.url):
            fs, path = fsspec.url_to_fs(self.url)
            return bytes(fs.cat_file(path)) if fs.exists(path) else None

    def is_done(self) -> bool:
        return self.stored() is not None


def select_rows(rows: Collection[str], patterns: Sequence[str]) -> list[str]:
    """The rows that match a shell pattern. Each pattern must match some."""
    for pattern in patterns:
        if not any(fnmatchcase(row, pattern) for row in rows):
            raise MorphrayError(f"no row matches {pattern}: choose from {', '.join(rows)}")
    return [row for row in rows if any(fnmatchcase(row, pattern) for pattern in patterns)]


def run_trials(
    trials: Iterable[Trial], workers: TrainingWorkers, after_each: Callable[[], object] | None = None
) -> None:
    """Run those that are not done, side by side. Of trials with the same result, only the first runs."""

    def run(trial: Trial) -> None:
        write_file([trial.run(workers)], trial.url)
        print(f"{trial.name} is done", file=sys.stderr)
        if after_each:
            after_each()

    distinct: dict[str, Trial] = {}
    for trial in trials:
        distinct.setdefault(trial.url, trial)
    workers.side_by_side(run, [trial for trial in distinct.values() if not trial.is_done()])


def cell(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (header, ["---", *["--:"] * (len(header) - 1)], *rows)
    return f"## {title}\n\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
