"""Build a lexicon analyser's file from tables."""

from pathlib import Path
from typing import Annotated

import typer

from morphray.jobs.command import run


def lexicon(
    tables: Annotated[
        list[str], typer.Argument(help="Lines of form, lemma and tags, split by tabs; may be compressed.")
    ],
    lang: Annotated[str, typer.Option(help="A language of configs/lexicons, or a YAML file of rules.")],
    output: Annotated[Path, typer.Option(help="The file to write.")],
) -> None:
    """Build a lexicon, whose analyses a model takes as hints.

    Example: morphray lexicon morphy.tsv.xz --lang de --output lexicon.marisa
    """
    from morphray.pipeline.analysers.lexicon import build_lexicon, load_rules

    entries = build_lexicon(tables, load_rules(lang), output)
    typer.echo(f"Wrote {entries:,} entries to {output} ({output.stat().st_size / 1e6:.1f} MB).")


if __name__ == "__main__":
    run(lexicon)
