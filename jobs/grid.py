"""morphray grid"""

from typing import Annotated

import typer

from morphray.jobs.command import run


def grid(
    config: Annotated[str, typer.Argument(metavar="GRID", help="`tagging`, or a YAML file.")],
    corpus: Annotated[
        list[str],
        typer.Option(metavar="NAME=DIR", help="Where one of the grid's corpora is. Repeat for each."),
    ],
    output: Annotated[str, typer.Option(metavar="DIR", help="For the models, their results and the tables.")],
    preset: Annotated[str, typer.Option(help="For `tagging`: reduced or exact.")] = "reduced",
    only: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Run only the rows that match, as in 'MC*'.")
    ] = None,
    at_once: Annotated[int, typer.Option(min=1, help="Taggers to train at the same time.")] = 1,
    vectors: Annotated[
        str | None, typer.Option(metavar="FILE", help="A fastText .vec file, for the tagging paper's models.")
    ] = None,
) -> None:
    """Train and test a grid of taggers on Ray, and write its tables. Run it again to go on after a kill.

    Example: morphray grid tagging --corpus UD=UD_Estonian-EDT --output results --at-once 4
    """
    from morphray.models.base.errors import MorphrayError
    from morphray.pipeline.experiments.grid.config import Grid
    from morphray.pipeline.experiments.grid.run import GridJob, run_grid

    if not all("=" in given for given in corpus):
        raise MorphrayError("--corpus takes a name and a folder, as in UD=UD_Estonian-EDT")
    folders = dict(given.partition("=")[::2] for given in corpus)
    job = GridJob(Grid.load(config), folders, output.rstrip("/"), preset, only or ["*"], at_once, vectors)
    print(run_grid(job), end="")


if __name__ == "__main__":
    run(grid)
