"""morphray convert"""

from typing import Annotated, Literal

import typer

from morphray.jobs.command import run


def convert(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="The files of one corpus.")],
    kind: Annotated[
        Literal["cg", "md"],
        typer.Option("--format", help="Constraint-grammar EDT, or the morphologically disambiguated corpus."),
    ],
    output: Annotated[
        str, typer.Option(metavar="DIR", help="Gets train.conllu, dev.conllu and test.conllu.")
    ],
    seed: Annotated[int, typer.Option(help="Decides the split.")] = 1,
) -> None:
    """Turn one of Tartu's Estonian corpora into CoNLL-U, split 80/10/10 by sentence.

    Example: morphray convert EDT/*.inforem --format cg --output edt
    """
    from morphray.pipeline.experiments.treebanks import conversion

    typer.echo(conversion.convert(files, kind, output, seed).describe())


if __name__ == "__main__":
    run(convert)
