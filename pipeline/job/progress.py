"""What the user sees of the job: skipped files, one progress bar, and a summary."""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import Self

import rich.progress
from rich.console import Console
from rich.filesize import decimal

from morphray.pipeline.corpus import Skipped
from morphray.pipeline.corpus.rejects import advice
from morphray.pipeline.job.output import REJECTED
from morphray.pipeline.job.statistics import Statistics, Summary

_LOG_SECONDS = 30
_NAMED_FILES = 10


def _console() -> Console:
    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class Progress:
    """A bar on a terminal. In a log, a line now and then."""

    def __init__(self, input_bytes: int, before: Statistics, started: float) -> None:
        self.total, self.run = before, Statistics()
        self.startup_seconds = 0.0
        self._input_bytes, self._started = max(input_bytes, 1), started
        self._logged = 0.0
        self._console = _console()
        self._bar = rich.progress.Progress(
            rich.progress.BarColumn(bar_width=20),
            rich.progress.TextColumn("{task.description}"),
            console=self._console,
            transient=True,
            refresh_per_second=2,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("starting", total=None)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._bar.stop()

    def advance(self, unit: Statistics, seconds_taken: float) -> None:
        elapsed = time.time() - self._started
        if not self.run.units:
            self.startup_seconds = max(elapsed - seconds_taken, 0)
        self.total, self.run = self.total + unit, self.run + unit
        line = self._describe(max(elapsed - self.startup_seconds, 1e-3))
        self._bar.update(
            self._task, description=line, completed=self.total.input_bytes, total=self._input_bytes
        )
        if self._bar.disable and elapsed - self._logged >= _LOG_SECONDS:
            self._logged = elapsed
            self._console.print(line)

    def _describe(self, seconds: float) -> str:
        bytes_left, bytes_done = max(self._input_bytes - self.total.input_bytes, 0), self.run.input_bytes
        left = timedelta(seconds=round(bytes_left * seconds / bytes_done)) if bytes_done else "unknown time"
        return (
            f"{self.total.input_bytes / self._input_bytes:.0%}, {self.total.words:,} words, "
            f"{self.run.words / seconds:,.0f} words/s, {left} left"
        )


def report_skipped(skipped: Sequence[Skipped]) -> None:
    by_reason: defaultdict[str, list[str]] = defaultdict(list)
    for file in skipped:
        by_reason[file.reason].append(file.url)
    for reason, urls in by_reason.items():
        more = f" and {len(urls) - _NAMED_FILES:,} more" if len(urls) > _NAMED_FILES else ""
        _console().print(f"Skipped ({reason}): {', '.join(urls[:_NAMED_FILES])}{more}")


def describe(summary: Summary, output: str, lang: str) -> str:
    total, run = summary.total, summary.run
    lines = [
        f"{output} holds {_count(total.documents, 'document')} with {_count(total.words, 'word')} "
        f"in {_count(total.units, 'part')} ({decimal(total.output_bytes)})."
    ]
    if run.units:
        rate = run.words / max(summary.seconds - summary.startup_seconds, 1e-3)
        lines.append(
            f"This run annotated {_count(run.words, 'word')} in {summary.seconds:,.0f} s: "
            f"{rate:,.0f} words/s after {summary.startup_seconds:,.0f} s of start-up."
        )
    else:
        lines.append("Nothing was left to do.")
    if total.rejected:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in sorted(total.rejected.items()))
        where = f"{output.rstrip('/')}/{REJECTED}"
        lines.append(f"Rejected {_count(total.n_rejected, 'document')} ({reasons}): see {where}.")
    if "too-large" in total.rejected:
        lines.append(f"To keep what is too large, {advice('too-large')}, with a new output folder.")
    if total.foreign_documents:
        lines.append(
            f"Annotated, but plainly not in {lang!r}: {_count(total.foreign_documents, 'document')}."
        )
    if "unusable-gpu" in run.devices:
        lines.append(
            "Torch could not use a GPU that Ray declares: install its CUDA build, or use --device cpu."
        )
    return "\n".join(lines)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
