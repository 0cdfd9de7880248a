"""Draw docs/benchmarks.png from the first table of docs/benchmarks.md: python benchmarks/plot.py"""

from itertools import dropwhile, takewhile
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
OURS, PEER, PUBLISHED = "#c2410c", "#1d4ed8", "#6b7280"

Row = dict[str, str]


def first_table(page: str) -> list[Row]:
    lines = takewhile(bool, dropwhile(lambda line: not line.startswith("|"), page.splitlines()))
    header, _, *rows = ([cell.strip(" *`") for cell in line[1:-1].split("|")] for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]


def draw(axes: Axes, language: str, rows: list[Row]) -> None:
    published = sorted((row for row in rows if row["Source"] == "published"), key=lambda row: row["Lemmas"])
    for place, row in enumerate(published):
        lemmas = float(row["Lemmas"])
        axes.axhline(lemmas, color=PUBLISHED, linestyle=":", linewidth=1)
        side = "bottom" if place == len(published) - 1 else "top"
        axes.text(1100, lemmas, row["System"], color=PUBLISHED, fontsize=8, va=side)
    for row in (row for row in rows if row not in published):
        point = float(row["Words/s a core"].replace(",", "")), float(row["Lemmas"])
        colour = OURS if row["System"] == "morphray" else PEER
        axes.scatter(*point, color=colour, zorder=3)
        axes.annotate(row["System"], point, (0, 7), textcoords="offset points", ha="center", color=colour)
    axes.set(title=language, xscale="log", xlim=(1e3, 5e5), xlabel="Words a second on each core")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(y=0.15)
    axes.spines[["top", "right"]].set_visible(False)


if __name__ == "__main__":
    rows = first_table(PAGE.read_text(encoding="utf-8"))
    languages = list(dict.fromkeys(row["Language"] for row in rows))
    figure, panels = plt.subplots(1, len(languages), figsize=(9, 3.8), sharey=True, layout="constrained")
    for axes, language in zip(panels, languages, strict=True):
        draw(axes, language, [row for row in rows if row["Language"] == language])
    panels[0].set_ylabel("Lemmas right, %")
    keys = {
        "Measured together, on gold tokens": Line2D([], [], color="black", marker="o", linestyle=""),
        "Published, from raw text; speed not measured": Line2D([], [], color=PUBLISHED, linestyle=":"),
    }
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(PAGE.with_suffix(".png"), dpi=110)
