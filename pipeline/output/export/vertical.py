"""Vertical text for Sketch Engine and CWB: a token a line, and structure as tags on lines of their own."""

import re
from collections.abc import Iterator
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints
from morphray.models.base.errors import MorphrayError
from morphray.pipeline.output.export.attributes import attributes
from morphray.pipeline.output.export.strings import (
    NOT_XML,
    TEXT,
    concat,
    escape_attribute,
    escape_xml,
    join,
    rewrite,
    when,
)
from morphray.pipeline.output.export.structure import structure_lines
from morphray.pipeline.output.flat import FlatWords, SurfaceTokens

Columns = Literal["ud", "enc"]

_LETTERS = {
    "NOUN": "n",
    "PROPN": "n",
    "VERB": "v",
    "AUX": "v",
    "ADJ": "j",
    "ADV": "a",
    "PRON": "d",
    "ADP": "i",
    "CCONJ": "c",
    "SCONJ": "c",
    "NUM": "m",
}
_GAPS = [
    "",
    "<g/>\n",
    "</s>\n<s>\n",
    "</s>\n<g/>\n<s>\n",
    "</s>\n</p>\n<p>\n<s>\n",
    "</s>\n</p>\n",
]
"""What may follow a token's line: within a sentence, between two, between paragraphs, and at the end."""
_SENTENCE_END, _PARAGRAPH_END, _DOCUMENT_END = 2, 4, 5
_BETWEEN_PARTS = re.compile(r"(?<=[^\W_])[_-](?=[^\W_])")
_WITHIN_PARTS = re.compile(r"(?<=[^\W_])[=+](?=[^\W_])")


def to_vertical(documents: pa.RecordBatch, columns: Columns = "ud") -> Iterator[pa.LargeStringArray]:
    """A contraction is one line, with its words' values joined by `|`."""
    flat = FlatWords.of(documents["sentences"])
    tokens = SurfaceTokens.of(flat, documents["text"])
    if columns == "enc" and not flat.has_vabamorf:
        raise MorphrayError("--columns enc needs Vabamorf's analyses, which only Estonian output has")
    openings, gaps, gap_numbers = _gaps(documents, flat, tokens)
    pairs = [
        concat(f' {name}="', rewrite(strings, f'[<>&"{NOT_XML}]', escape_attribute), '"').fill_null("")
        for name, strings in attributes(documents).items()
    ]
    # A head also closes the document before it, and stands before a token, or after the last.
    heads = concat(when(np.arange(len(documents)) > 0, "</doc>\n"), "<doc", *pairs, ">\n", openings)
    first_tokens = tokens.sentence_bounds[flat.document_bounds[:-1]]
    for run in flat.runs():
        start, stop = tokens.sentence_bounds[[run.start, run.stop]]
        words, surface = flat.sentences(run), tokens.sentences(run)
        values = [_escaped(column) for column in (_enc if columns == "enc" else _ud)(words)]
        if len(surface.texts) < len(words.words):
            values = [join(column, surface.bounds, "|") for column in values]
        yield concat(
            join(heads, np.searchsorted(first_tokens, np.arange(start, stop + 1))),
            concat(_escaped(surface.texts), *values, between="\t"),
            "\n",
            gaps.take(gap_numbers[start:stop]),
        )
    yield heads[np.searchsorted(first_tokens, len(tokens.texts)) :]
    yield pa.array(["</doc>\n"] if len(documents) else [], TEXT)


def _gaps(
    documents: pa.RecordBatch, flat: FlatWords, tokens: SurfaceTokens
) -> tuple[pa.LargeStringArray, pa.LargeStringArray, Ints]:
    """The tags before each document's first token, a table of gaps, and the gap after each token."""
    bounds, lasts = tokens.sentence_bounds[flat.document_bounds], tokens.sentence_bounds[1:] - 1
    has_tokens = np.diff(bounds) > 0
    numbers = tokens.glued.astype(np.int32)
    numbers[lasts] += _SENTENCE_END
    numbers[lasts[np.roll(tokens.starts_paragraph, -1)]] = _PARAGRAPH_END
    numbers[bounds[1:][has_tokens] - 1] = _DOCUMENT_END
    openings, gaps = np.where(has_tokens, "<p>\n<s>\n", "").tolist(), list(_GAPS)
    for document, lines in structure_lines(documents, flat, tokens):
        first, last = bounds[document : document + 2]
        openings[document] = lines.pop(0, "")
        numbers[first:last] = tokens.glued[first:last]
        numbers[first - 1 + np.array(list(lines), np.int64)] = len(gaps) + np.arange(len(lines))
        gaps += lines.values()
    return pa.array(openings, TEXT), pa.array(gaps, TEXT), numbers


def _ud(flat: FlatWords) -> list[pa.Array]:
    if flat.has_vabamorf:
        letters = pc.ascii_lower(_vabamorf(flat, "pos", flat["xpos"]))
    else:
        known = pc.index_in(flat["upos"], pa.array(_LETTERS.keys()))
        letters = pa.array(_LETTERS.values()).take(known).fill_null("x")
    return [flat["upos"], concat(flat["lemma"], "-", letters), flat["lemma"], flat["xpos"], flat["feats"]]


def _enc(flat: FlatWords) -> list[pa.Array]:
    """The columns of the Estonian National Corpus."""
    pos, root = _vabamorf(flat, "pos", flat["xpos"]), _vabamorf(flat, "root", flat["lemma_marked"])
    form, ending, clitic = (_vabamorf(flat, name, "") for name in ("form", "ending", "clitic"))
    return [
        concat(pos, when(pc.not_equal(form, ""), "."), pc.replace_substring(form, " ", ".")),
        concat(flat["lemma"], "-", pc.ascii_lower(pos)),
        pc.replace_substring(form, " ", "_"),
        rewrite(root, "[-_=+]", lambda marked: _BETWEEN_PARTS.sub(" ", _WITHIN_PARTS.sub("", marked))),
        root,
        ending,
        clitic,
    ]


def _vabamorf(flat: FlatWords, field: str, otherwise: pa.Array | str) -> pa.Array:
    return pc.coalesce(pc.struct_field(flat["vabamorf"], field), otherwise)


def _escaped(strings: pa.Array) -> pa.LargeStringArray:
    return rewrite(strings, f"[<>&{NOT_XML}]", escape_xml)
