"""Annotated sentences as rows of CoNLL-U, for scoring."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from morphray.models import conllu
from morphray.pipeline.export.blocks import Blocks
from morphray.pipeline.export.strings import to_bytes
from morphray.pipeline.results.flat import Flat, Tokens
from morphray.pipeline.sentences import Sentence, column_type


def to_conllu(text: str, sentences: Sequence[Sentence]) -> Iterator[conllu.Sentence]:
    flat = Flat.of(pa.array([sentences], column_type("none")))
    blocks = Blocks.from_words(flat, Tokens.of(flat, pa.array([text])), "")
    return conllu.parse(to_bytes(blocks.text()).decode().split("\n"), "output")
