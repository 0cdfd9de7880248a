"""morphray export"""

import sys
from typing import Annotated, Literal

import typer

from morphray.jobs.command import run
from morphray.models.base.errors import MorphrayError


def export(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="The folder or URL that annotate wrote.")],
    output_format: Annotated[Literal["conllu", "vertical", "jsonl"], typer.Option("--format")],
    output: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="A file or URL; compressed if it ends in .gz, .bz2, .xz or .zst.",
            show_default="standard output",
        ),
    ] = None,
    columns: Annotated[
        Literal["ud", "enc"],
        typer.Option(help="Of vertical text. enc gives the eight of the Estonian National Corpus."),
    ] = "ud",
    partial: Annotated[bool, typer.Option("--partial", help="Export an unfinished folder.")] = False,
) -> None:
    """Write an annotated corpus in input order as CoNLL-U, vertical text or JSON Lines.

    Example: morphray export annotated/ --format vertical --output corpus.vert.gz
    """
    from morphray.pipeline.output.export.run import export as export_results
    from morphray.pipeline.output.reading import OutputReader

    if columns != "ud" and output_format != "vertical":
        raise MorphrayError("--columns goes with --format vertical")
    reader = OutputReader(folder, partial=partial)
    if not reader.is_finished:
        print(f"{folder} is unfinished, so the export lacks documents.", file=sys.stderr)
    if n_left_out := export_results(reader, output_format, None if output == "-" else output, columns):
        print(f"Documents without words, for which CoNLL-U has no place: {n_left_out:,}.", file=sys.stderr)


if __name__ == "__main__":
    run(export)
