"""A grid's results in Markdown, beside the published ones."""

from collections.abc import Mapping
from statistics import fmean

from pydantic import Field

from morphray.models.base.settings import Settings
from morphray.pipeline.experiments.grid.config import Grid
from morphray.pipeline.experiments.runner import cell, table


class GridResult(Settings):
    settings: str
    data: str
    """Digests of the recipe and of the files: a result stands only while both are the same."""
    scores: dict[str, float]
    """On the test file. `accuracy` is that of the part of speech and all features together."""
    f1: dict[str, float] = Field(default_factory=dict)


Results = Mapping[tuple[str, str], GridResult]
"""By corpus and row."""

_BASELINE = {
    "ambiguous": "Words left ambiguous",
    "ambiguous_converted": "Ambiguous after conversion",
    "among": "The right tag is among them",
    "accuracy": "The first analysis is right",
}


def tables(grid: Grid, results: Results) -> str:
    corpora = [name for name in grid.corpora if any(corpus == name for corpus, _ in results)]
    parts = [_accuracies(grid, corpora, results), _baseline(grid, corpora, results)]
    parts += [_features(grid, corpus, results) for corpus in corpora]
    return "\n".join(filter(None, parts))


def _accuracies(grid: Grid, corpora: list[str], results: Results) -> str:
    """A row's speed is that on the first corpus for which it has one."""
    rows = []
    for name, row in grid.rows.items():
        scores = [results[corpus, name].scores if (corpus, name) in results else {} for corpus in corpora]
        pairs = (
            (found.get("accuracy"), row.published.get(c)) for c, found in zip(corpora, scores, strict=True)
        )
        speeds = (f"{found['words_per_second']:,.0f}" for found in scores if "words_per_second" in found)
        rows.append([name, *(cell(value) for pair in pairs for value in pair), next(speeds, "")])
    header = ["Model", *(title for corpus in corpora for title in (corpus, f"{corpus}, paper")), "Words/s"]
    return table("Full tags right on test, %", header, rows)


def _baseline(grid: Grid, corpora: list[str], results: Results) -> str:
    found = {corpus: result.scores for (corpus, row), result in results.items() if grid.rows[row].baseline}
    names = [corpus for corpus in corpora if corpus in found]
    rows = ([title, *(cell(found[name][key]) for name in names)] for key, title in _BASELINE.items())
    return table("Vabamorf alone, % of test", ["", *names], rows) if found else ""


def _features(grid: Grid, corpus: str, results: Results) -> str:
    """The average is over the features that have published figures, if any have."""
    if not all((corpus, row) in results for row in grid.compared):
        return ""
    before, after = (results[corpus, row].f1 for row in grid.compared)
    ours = {feature: (before[feature], after[feature]) for feature in before}
    theirs = grid.corpora[corpus].published_f1
    rows = [[name, *_change(ours.get(name)), *_change(theirs.get(name))] for name in theirs | ours]
    in_both = {name: pair for name, pair in ours.items() if name in theirs}
    rows.append(["Average", *_change(_mean(in_both or ours)), *_change(_mean(theirs))])
    header = ["Feature", *grid.compared, "Gain", *(f"{title}, paper" for title in (*grid.compared, "Gain"))]
    return table(f"Macro-averaged F1 on {corpus}", header, rows)


def _mean(pairs: Mapping[str, tuple[float, float]]) -> tuple[float, float] | None:
    return (fmean(a for a, _ in pairs.values()), fmean(b for _, b in pairs.values())) if pairs else None


def _change(pair: tuple[float, float] | None) -> list[str]:
    return [*map(cell, pair), f"{pair[1] - pair[0]:+.2f}"] if pair else [""] * 3
