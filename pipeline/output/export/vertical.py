"""Vertical text for Sketch Engine and CWB: a token a line, and structure as tags on lines of their own."""

import re
from typing import Literal
from xml.sax.saxutils import escape

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.output.export.attributes import attributes
from morphray.pipeline.output.export.strings import concat, join, rewrite, when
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
_UNSAFE = "\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff"
_BETWEEN_PARTS = re.compile(r"(?<=[^\W_])[_-](?=[^\W_])")
_WITHIN_PARTS = re.compile(r"(?<=[^\W_])[=+](?=[^\W_])")


def to_vertical(documents: pa.RecordBatch, columns: Columns = "ud") -> pa.LargeStringArray:
    """A string for each document. A contraction is one line, with its words' values joined by `|`."""
    flat = FlatWords.of(documents["sentences"])
    tokens = SurfaceTokens.of(flat, documents["text"])
    values = [_escaped(column) for column in (_enc if columns == "enc" else _ud)(flat)]
    if len(tokens.texts) < len(flat.words):
        values = [join(column, tokens.bounds, "|") for column in values]

    lasts = tokens.sentence_bounds[1:] - 1
    glued_within = tokens.glued.copy()
    glued_within[lasts] = False
    lines = concat(_escaped(tokens.texts), *values, between="\t")
    sentences = concat(
        when(tokens.starts_paragraph, "<p>\n<s>\n", "<s>\n"),
        join(concat(lines, when(glued_within, "\n<g/>\n", "\n")), tokens.sentence_bounds),
        when(np.roll(tokens.starts_paragraph, -1), "</s>\n</p>\n", "</s>\n"),
        when(tokens.glued[lasts], "<g/>\n"),
    )
    pairs = [
        concat(f' {name}="', pc.replace_substring(_escaped(strings), '"', "&quot;"), '"').fill_null("")
        for name, strings in attributes(documents).items()
    ]
    return concat("<doc", *pairs, ">\n", join(sentences, flat.document_bounds), "</doc>\n")


def _ud(flat: FlatWords) -> list[pa.Array]:
    if flat.has_vabamorf:
        letters = pc.ascii_lower(_vabamorf(flat, "pos", flat["xpos"]))
    else:
        known = pc.index_in(flat["upos"], pa.array(_LETTERS.keys()))
        letters = pa.array(_LETTERS.values()).take(known).fill_null("x")
    return [flat["upos"], concat(flat["lemma"], "-", letters), flat["lemma"], flat["xpos"], flat["feats"]]


def _enc(flat: FlatWords) -> list[pa.Array]:
    """The columns of the Estonian National Corpus."""
    if not flat.has_vabamorf:
        raise MorphrayError("--columns enc needs Vabamorf's analyses, which only Estonian output has")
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
    """XML has no way to write most control characters."""
    return rewrite(strings, f"[<>&{_UNSAFE}]", lambda text: escape(re.sub(f"[{_UNSAFE}]", "\ufffd", text)))
