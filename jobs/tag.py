"""morphray tag"""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from morphray.jobs.command import Lang, ModelUrl, run


class InputFormat(StrEnum):
    TEXT = "text"
    CONLLU = "conllu"


def tag(
    lang: Lang,
    input_format: Annotated[
        InputFormat, typer.Option(help="CoNLL-U keeps its words, comments and other columns.")
    ] = InputFormat.TEXT,
    model: ModelUrl = None,
) -> None:
    """Annotate standard input and write CoNLL-U to standard output, without Ray. Both are UTF-8.

    Example: echo "Koerad hauguvad." | morphray tag --lang et
    """
    from morphray.pipeline.annotator import Annotator
    from morphray.pipeline.filtering import tag_conllu, tag_text

    filtered = tag_conllu if input_format is InputFormat.CONLLU else tag_text
    for output in filtered(sys.stdin.fileno(), Annotator(lang, model)):
        sys.stdout.buffer.write(output.encode())
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    run(tag)
