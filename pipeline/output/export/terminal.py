"""CoNLL-U as tables, for people."""

import re
from collections.abc import Iterable

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from morphray.models.data import conllu
from morphray.models.data.conllu import FEATS, FORM, ID, LEMMA, UPOS, XPOS

_COLOURS = {
    "NOUN": "blue",
    "PROPN": "blue",
    "VERB": "red",
    "AUX": "red",
    "ADJ": "green",
    "ADV": "yellow",
    "PRON": "cyan",
    "PUNCT": "dim",
}
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def show_tables(chunks: Iterable[bytes], console: Console) -> None:
    for chunk in chunks:
        for sentence in conllu.parse(chunk.decode().split("\n"), "output"):
            if sentence.rows:
                console.print(Text(visible(sentence.text()), "bold"), _table(sentence), "", sep="\n")


def visible(text: str) -> str:
    """Control characters are spelled out, so that a text cannot steer its display."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def _table(sentence: conllu.ConlluSentence) -> Table:
    names = ("word", "lemma", "UPOS", "XPOS", "features")
    columns = Column(justify="right", style="dim"), *(Column(name, overflow="fold") for name in names)
    table = Table(*columns, box=None, header_style="dim underline")
    for row in sentence.rows:
        lemma, upos, xpos, feats = ("" if row[i] == "_" else row[i] for i in (LEMMA, UPOS, XPOS, FEATS))
        table.add_row(
            row[ID],
            Text(visible(row[FORM])),
            Text(visible(lemma)),
            Text(visible(upos), _COLOURS.get(upos, "magenta")),
            Text(visible(xpos), "dim"),
            Text(visible(feats.replace("|", " "))),
        )
    return table
