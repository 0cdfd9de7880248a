"""CoNLL-U that the official validator accepts."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import owners
from morphray.models.data.conllu import FORM, LEMMA, MISC
from morphray.pipeline.corpus.conllu import CONLLU_COLUMNS
from morphray.pipeline.output.export.blocks import WORD_ROW, Blocks
from morphray.pipeline.output.export.metadata import ODD_SPACE, attributes, has_conllu, single_spaced
from morphray.pipeline.output.export.strings import as_text, concat, join, rewrite, when
from morphray.pipeline.output.results.flat import Flat, Tokens, list_bounds, places
from morphray.pipeline.segmenter.chunks import Mask, mask

_MAY_CHANGE = r"[^\x00-\x{2FF}\x{2010}-\x{2027}]"
"""NFC leaves alone any text that has only Latin letters, dashes and quotes."""


def to_conllu(documents: pa.RecordBatch) -> pa.LargeStringArray:
    """A string for each document. The format has no place for one without words, which gets an empty one."""
    given = _came_as_conllu(documents)
    if not given.any():
        return _new(documents)
    restored, new = _restored(documents.filter(given)), _new(documents.filter(~given))
    order = np.concatenate([np.flatnonzero(given), np.flatnonzero(~given)])
    return pa.concat_arrays([restored, new]).take(np.argsort(order))


def _new(documents: pa.RecordBatch) -> pa.LargeStringArray:
    flat = Flat.of(documents["sentences"])
    tokens = Tokens.of(flat, documents["text"])
    metadata = attributes(documents)
    ids = metadata.pop("id")
    lines = [concat(f"# meta::{name} = ", values, "\n").fill_null("") for name, values in metadata.items()]
    heads = concat("# newdoc id = ", ids, "\n", *lines)

    document, number = owners(flat.document_bounds), places(flat.document_bounds) + 1
    comments = concat(
        heads.take(pa.array(document, mask=number > 1)).fill_null(""),
        when(tokens.starts_paragraph, "# newpar\n"),
        concat(
            "# sent_id = ", pc.replace_substring_regex(ids, "[ /]", "_").take(document), "-", number, "\n"
        ),
    )
    blocks = _legal(Blocks.from_words(flat, tokens, comments), [FORM, LEMMA])
    return join(blocks.text(), flat.document_bounds)


def _restored(documents: pa.RecordBatch) -> pa.LargeStringArray:
    comments, rows = (documents[name] for name in CONLLU_COLUMNS)
    blocks = Blocks.from_lines(Flat.of(documents["sentences"]), comments.flatten(), rows.flatten())
    return join(_legal(blocks, range(FORM, MISC + 1)).text(), list_bounds(rows))


def _came_as_conllu(documents: pa.RecordBatch) -> Mask:
    """Documents that were read from other formats may have columns of the same names, with other words."""
    if not has_conllu(documents):
        return np.zeros(len(documents), bool)
    comments, rows = (documents[name] for name in CONLLU_COLUMNS)
    lines, flat = rows.flatten().flatten(), Flat.of(documents["sentences"])
    forms = pc.struct_field(pc.extract_regex(lines, WORD_ROW + r"(?P<form>[^\t]*\t)"), "form").fill_null("")
    is_whole = pc.equal(pc.count_substring(lines, "\t"), MISC)
    bounds = list_bounds(rows.flatten())[list_bounds(rows)]
    listed = join(when(is_whole, forms, "\n"), bounds)
    agree = pc.equal(listed, join(concat(flat["form"], "\t"), flat.word_bounds))
    return mask(pc.and_(agree, pc.equal(comments.value_lengths(), rows.value_lengths())).fill_null(False))


def _legal(blocks: Blocks, suspects: Iterable[int]) -> Blocks:
    """MISC keeps a form that had to change. It is percent-encoded there, as the same rules hold for MISC."""
    columns = list(blocks.columns)
    for column in suspects:
        columns[column] = rewrite(columns[column], f"^$|{ODD_SPACE}|{_MAY_CHANGE}", _cell)
    changed = pc.not_equal(blocks.forms, columns[FORM])
    if changed.true_count:
        misc = as_text(columns[MISC]).filter(changed)
        original = rewrite(blocks.forms.filter(changed), "", lambda form: quote(form, safe=""))
        noted = concat("OriginalForm=", original, when(pc.not_equal(misc, "_"), concat("|", misc)))
        columns[MISC] = pc.replace_with_mask(columns[MISC], changed, noted)
    return replace(blocks, comments=rewrite(blocks.comments, _MAY_CHANGE, _composed), columns=columns)


def _cell(text: str) -> str:
    return _composed(single_spaced(text)) or "_"


def _composed(text: str) -> str:
    """The validator takes U+FFFD for a fault of the file's own encoding."""
    return unicodedata.normalize("NFC", text).replace("\N{REPLACEMENT CHARACTER}", "\N{WHITE SQUARE}")
