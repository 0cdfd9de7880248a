"""CoNLL-U sentences as columns, made from annotated words or from the lines that they came in."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints, owners
from morphray.models.data.conllu import FORM, LEMMA, MISC
from morphray.pipeline.output.export.strings import Piece, as_text, concat, join, when
from morphray.pipeline.output.results.flat import Flat, Tokens, list_bounds, places

_LABELS = ("lemma_marked", "upos", "xpos", "feats")
WORD_ROW = r"^[0-9]+\t"


@dataclass(frozen=True)
class Blocks:
    comments: pa.LargeStringArray  # [sentences], each line with its line break
    columns: list[pa.LargeStringArray | str]  # [10, rows]; a string stands in every row
    bounds: Ints  # [sentences + 1], into rows

    @classmethod
    def from_words(cls, flat: Flat, tokens: Tokens, comments: Piece, offset: int = 0) -> Self:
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
    def from_lines(cls, flat: Flat, comments: pa.ListArray, rows: pa.ListArray) -> Self:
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
