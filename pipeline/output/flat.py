"""The nested `sentences` column, laid out flat for kernels to work on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints, Mask, bounds_of, list_bounds, mask, owners, places, utf8

RUN_WORDS = 50_000
_LINE_BREAK = r"[\n\v\f\r\x{1C}-\x{1E}\x{85}\x{2028}\x{2029}]"


@dataclass(frozen=True)
class FlatWords:
    words: pa.StructArray  # [words]
    sentence_bounds: Ints  # [sentences + 1], into words
    document_bounds: Ints  # [documents + 1], into sentences

    @classmethod
    def of(cls, documents: pa.ListArray) -> Self:
        sentences = pc.struct_field(documents.flatten(), "words")
        return cls(sentences.flatten(), list_bounds(sentences), list_bounds(documents))

    def __getitem__(self, name: str) -> pa.Array:
        return self.words.field(name)

    @property
    def has_vabamorf(self) -> bool:
        return "vabamorf" in self.words.type.names

    @cached_property
    def word_bounds(self) -> Ints:  # [documents + 1], into words
        return self.sentence_bounds[self.document_bounds]

    def runs(self) -> Iterator[slice]:
        """All the sentences, about RUN_WORDS words at a time."""
        cuts = np.searchsorted(self.sentence_bounds, np.arange(0, len(self.words), RUN_WORDS))
        return (slice(*run) for run in pairwise(np.union1d(cuts, len(self.sentence_bounds) - 1).tolist()))

    def sentences(self, run: slice) -> Self:
        """These alone, as one document."""
        bounds = self.sentence_bounds[run.start : run.stop + 1]
        return type(self)(
            self.words[bounds[0] : bounds[-1]], bounds - bounds[0], np.array([0, len(bounds) - 1])
        )


@dataclass(frozen=True)
class SurfaceTokens:
    """The stretches of text that words stand for. The words of a contraction share one."""

    texts: pa.StringArray  # [tokens]
    glued: Mask  # [tokens]: the document's next token follows without a space
    bounds: Ints  # [tokens + 1], into words
    sentence_bounds: Ints  # [sentences + 1], into tokens
    starts_paragraph: Mask  # [sentences]: it is the first of its document or line

    @classmethod
    def of(cls, flat: FlatWords, texts: pa.StringArray) -> Self:
        documents = owners(flat.word_bounds)
        shift = bounds_of(np.asarray(pc.utf8_length(texts)))[documents]
        starts, ends = (shift + flat[name].to_numpy() for name in ("start", "end"))
        firsts = np.flatnonzero(np.diff(starts, prepend=-1))
        starts, ends, documents = starts[firsts], ends[firsts], documents[firsts]

        # Cut at each start and end, and the texts' own bytes are gaps and tokens by turns.
        data, _ = utf8(texts)
        inner_bytes = np.flatnonzero(data & 0xC0 == 0x80)  # all but the first of each character
        cuts = np.append(0, np.column_stack([starts, ends]))
        cuts = (cuts + np.searchsorted(inner_bytes - np.arange(len(inner_bytes)), cuts, "right")).astype(
            np.int32
        )
        pieces = pa.StringArray.from_buffers(len(cuts) - 1, pa.py_buffer(cuts), pa.py_buffer(data))

        bounds = np.append(firsts, len(flat.words))
        sentence_bounds = np.searchsorted(bounds, flat.sentence_bounds)
        after_break = mask(pc.match_substring_regex(pieces.take(2 * sentence_bounds[:-1]), _LINE_BREAK))
        return cls(
            texts=pieces.take(2 * np.arange(len(firsts)) + 1),
            glued=(ends == np.append(starts[1:], -1)) & (np.diff(documents, append=-1) == 0),
            bounds=bounds,
            sentence_bounds=sentence_bounds,
            starts_paragraph=after_break | (places(flat.document_bounds) == 0),
        )

    def sentences(self, run: slice) -> Self:
        """The tokens of `FlatWords.sentences(run)`."""
        sentence_bounds = self.sentence_bounds[run.start : run.stop + 1]
        first, last = sentence_bounds[0], sentence_bounds[-1]
        return type(self)(
            self.texts[first:last],
            self.glued[first:last],
            self.bounds[first : last + 1] - self.bounds[first],
            sentence_bounds - first,
            self.starts_paragraph[run],
        )
