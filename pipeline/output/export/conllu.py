"""CoNLL-U that the official validator accepts."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints, Mask, list_bounds, mask, owners, places
from morphray.models.data.conllu import FORM, LEMMA, MISC
from morphray.pipeline.corpus.formats.conllu import CONLLU_COLUMNS
from morphray.pipeline.output.export.attributes import ODD_SPACE, attributes, has_conllu, single_spaced
from morphray.pipeline.output.export.strings import Strings, as_text, concat, join, rewrite, when
from morphray.pipeline.output.export.structure import paragraph_starts
from morphray.pipeline.output.flat import FlatWords, SurfaceTokens

_MAY_CHANGE = r"[^\t\n -~\x{A0}-\x{2FF}\x{2010}-\x{2027}]"
"""NFC leaves alone any text that has only Latin letters, dashes and quotes."""
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffd]")
"""Control characters would steer a terminal, and the validator takes U+FFFD for a fault of the encoding."""
_LABELS = ("lemma_marked", "upos", "xpos", "feats")
WORD_ROW = r"^[0-9]+\t"


@dataclass(frozen=True)
class ConlluColumns:
    comments: pa.LargeStringArray  # [sentences], each line with its line break
    columns: list[pa.LargeStringArray | str]  # [10, rows]; a string stands in every row
    bounds: Ints  # [sentences + 1], into rows

    @classmethod
    def from_words(cls, flat: FlatWords, tokens: SurfaceTokens, comments: Strings, offset: int = 0) -> Self:
        """`# text` follows the comments. The text starts `offset` code points into its input."""
        firsts, sizes = tokens.bounds[:-1], np.diff(tokens.bounds)
        starts, ends = (flat[name].to_numpy()[firsts].astype(np.int64) + offset for name in ("start", "end"))
        misc = concat(when(tokens.glued, "SpaceAfter=No|TokenRange=", "TokenRange="), starts, ":", ends)
        numbers = places(flat.sentence_bounds) + 1
        words = [as_text(numbers), *(as_text(flat[name]) for name in ("form", *_LABELS))]

        # A contraction has a row of its own before its words, and MISC is on that row.
        several = np.flatnonzero(sizes > 1)
        if len(several):
            at = firsts[several]
            ranges = concat(numbers[at], "-", numbers[at] + sizes[several] - 1)
            added = [ranges, as_text(tokens.texts.take(several)), *[pa.repeat(as_text("_"), len(at))] * 4]
            order = np.insert(np.arange(len(numbers)), at, len(numbers) + np.arange(len(at)))
            words = [pa.concat_arrays(pair).take(order) for pair in zip(words, added, strict=True)]
        row_bounds = tokens.bounds + np.searchsorted(several, np.arange(len(tokens.bounds)))
        misc = when(places(row_bounds) == 0, misc.take(owners(row_bounds)), "_")

        spaced = join(concat(tokens.texts, when(~tokens.glued, " ")), tokens.sentence_bounds)
        comments = concat(comments, "# text = ", pc.ascii_rtrim(spaced, " "), "\n")
        return cls(comments, [*words, "_", "_", "_", misc], row_bounds[tokens.sentence_bounds])

    @classmethod
    def from_lines(cls, flat: FlatWords, comments: pa.ListArray, rows: pa.ListArray) -> Self:
        """The lines of each sentence, with the lemmas and tags of the words' rows replaced."""
        cells = pc.split_pattern(as_text(rows.flatten()), "\t")
        columns = [pc.list_element(cells, column) for column in range(MISC + 1)]
        is_word = pc.match_substring_regex(rows.flatten(), WORD_ROW)
        for column, name in enumerate(_LABELS, LEMMA):
            columns[column] = pc.replace_with_mask(columns[column], is_word, as_text(flat[name]))
        return cls(join(concat(comments.flatten(), "\n"), list_bounds(comments)), columns, list_bounds(rows))

    @property
    def forms(self) -> pa.LargeStringArray:
        return self.columns[FORM]

    def text(self) -> pa.LargeStringArray:  # [sentences]
        rows = concat(*self.columns[:MISC], concat(self.columns[MISC], "\n"), between="\t")
        return concat(self.comments, join(rows, self.bounds), "\n")


def to_conllu(documents: pa.RecordBatch) -> Iterator[pa.LargeStringArray]:
    start = 0
    for is_given, group in groupby(_came_as_conllu(documents).tolist()):
        alike = documents.slice(start, len(list(group)))
        yield from [_restored(alike)] if is_given else _new(alike)
        start += len(alike)


def count_left_out(documents: pa.RecordBatch) -> int:
    """The format has no place for a document without words."""
    is_empty = np.diff(list_bounds(documents["sentences"])) == 0
    return int(np.sum(is_empty & ~_came_as_conllu(documents))) if is_empty.any() else 0


def _new(documents: pa.RecordBatch) -> Iterator[pa.LargeStringArray]:
    flat = FlatWords.of(documents["sentences"])
    tokens = SurfaceTokens.of(flat, documents["text"])
    metadata = attributes(documents)
    ids = metadata.pop("id")
    lines = [concat(f"# meta::{name} = ", values, "\n").fill_null("") for name, values in metadata.items()]
    heads = concat("# newdoc id = ", ids, "\n", *lines)

    document, number = owners(flat.document_bounds), places(flat.document_bounds) + 1
    comments = concat(
        heads.take(pa.array(document, mask=number > 1)).fill_null(""),
        when(paragraph_starts(documents, flat, tokens), "# newpar\n"),
        concat(
            "# sent_id = ", pc.replace_substring_regex(ids, "[ /]", "_").take(document), "-", number, "\n"
        ),
    )
    for run in flat.runs():
        columns = ConlluColumns.from_words(flat.sentences(run), tokens.sentences(run), comments[run])
        yield _legal(columns, [FORM, LEMMA]).text()


def _restored(documents: pa.RecordBatch) -> pa.LargeStringArray:
    comments, rows = (documents[name] for name in CONLLU_COLUMNS)
    blocks = ConlluColumns.from_lines(
        FlatWords.of(documents["sentences"]), comments.flatten(), rows.flatten()
    )
    return _legal(blocks, range(FORM, MISC + 1)).text()


def _came_as_conllu(documents: pa.RecordBatch) -> Mask:
    """Documents that were read from other formats may have columns of the same names, with other words."""
    if not has_conllu(documents):
        return np.zeros(len(documents), bool)
    comments, rows = (documents[name] for name in CONLLU_COLUMNS)
    lines, flat = rows.flatten().flatten(), FlatWords.of(documents["sentences"])
    forms = pc.struct_field(pc.extract_regex(lines, WORD_ROW + r"(?P<form>[^\t]*\t)"), "form").fill_null("")
    is_whole = pc.equal(pc.count_substring(lines, "\t"), MISC)
    bounds = list_bounds(rows.flatten())[list_bounds(rows)]
    listed = join(when(is_whole, forms, "\n"), bounds)
    agree = pc.equal(listed, join(concat(flat["form"], "\t"), flat.word_bounds))
    return mask(pc.and_(agree, pc.equal(comments.value_lengths(), rows.value_lengths())).fill_null(False))


def _legal(blocks: ConlluColumns, suspects: Iterable[int]) -> ConlluColumns:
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
    return _UNWRITABLE.sub("\N{WHITE SQUARE}", unicodedata.normalize("NFC", text))
