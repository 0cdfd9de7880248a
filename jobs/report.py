"""morphray report"""

import sys
from typing import Annotated

import typer

from morphray.jobs.command import run


def report(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="The folder or URL that annotate wrote.")],
    output: Annotated[str, typer.Option(metavar="FILE.html", help="A file or URL for the page.")],
    model: Annotated[
        str | None,
        typer.Option(
            metavar="PATH_OR_URL",
            help="Words that its training text lacks count as unknown.",
            show_default="the shipped model",
        ),
    ] = None,
) -> None:
    """Describe an annotated corpus on one HTML page: counts, lemmas, doubtful files and sample sentences.

    Example: morphray report annotated/ --output report.html
    """
    from morphray.pipeline.output.reading import OutputReader
    from morphray.pipeline.output.report.page import write_report

    reader = OutputReader(folder, partial=True)
    if not reader.is_finished:
        print(f"{folder} is unfinished, so the report lacks documents.", file=sys.stderr)
    write_report(reader, output, model)


if __name__ == "__main__":
    run(report)
