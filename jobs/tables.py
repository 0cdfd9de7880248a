"""Scores on a terminal."""

from collections.abc import Mapping

from rich import box
from rich.console import Console
from rich.table import Column, Table


def show_scores(columns: Mapping[str, Mapping[str, float]], corner: str) -> None:
    table = Table(corner, *(Column(name, justify="right") for name in columns), box=box.SIMPLE)
    for metric in next(iter(columns.values())):
        table.add_row(metric, *(_cell(scores.get(metric)) for scores in columns.values()))
    Console().print(table)


def _cell(value: float | None) -> str:
    return "" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:.2f}"
