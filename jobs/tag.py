"""`morphray tag`."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from morphray.jobs.command import EncoderFolder, Lang, ModelSize, ModelUrl, run
from morphray.models.base.errors import MorphrayError


class InputFormat(StrEnum):
    TEXT = "text"
    CONLLU = "conllu"


def tag(
    lang: Lang,
    input_format: Annotated[
        InputFormat, typer.Option(help="CoNLL-U keeps its words, comments and other columns.")
    ] = InputFormat.TEXT,
    model: ModelUrl = None,
    size: ModelSize = "small",
    encoder: EncoderFolder = None,
    files: Annotated[list[str] | None, typer.Argument(metavar="< FILE", hidden=True)] = None,
) -> None:
    """Annotate standard input, without Ray. A terminal gets tables; a pipe or a file gets CoNLL-U.

    When the input pauses after a line, that line is answered, and so ends a sentence.

    Example: echo "Koerad hauguvad." | morphray tag --lang et
    """
    if files:
        raise MorphrayError(f"tag reads standard input: write `< {files[0]}`, or use `morphray annotate`")
    from rich.console import Console

    from morphray.pipeline.annotator import Annotator
    from morphray.pipeline.output.export.destination import write_stdout
    from morphray.pipeline.output.export.terminal import show_tables
    from morphray.pipeline.streaming import tag_conllu, tag_text

    stream = tag_conllu if input_format is InputFormat.CONLLU else tag_text
    chunks = stream(sys.stdin.fileno(), Annotator(lang, model, size=size, encoder=encoder))
    if sys.stdin.isatty():
        print("Type your text. Ctrl-D ends it.", file=sys.stderr)
    if sys.stdout.isatty():
        show_tables(chunks, Console())
    else:
        write_stdout(chunks)


if __name__ == "__main__":
    run(tag)
