"""Chunks cut into tokens, each distinct chunk once and without regard to its context."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints, bounds_of, ranges
from morphray.pipeline.segmenter.chunks import NO_GAP, PARAGRAPH, Chunks, mask
from morphray.pipeline.segmenter.config import SegmenterConfig
from morphray.pipeline.segmenter.letters import clusters, is_plain, skeleton
from morphray.pipeline.segmenter.patterns import token_pattern

CACHED = 50_000
LONGEST_CACHED = 60
_MARKS = ",.:;!?)"


@dataclass(frozen=True)
class Tokens:
    """A stop, a leading hyphen or a closing apostrophe is still apart from the word that it may belong to."""

    forms: pa.StringArray  # [forms], distinct
    ids: Ints  # [tokens], into forms
    starts: Ints  # [tokens]
    gaps: Ints  # [tokens]: what stands before the token
    document_bounds: Ints  # [documents + 1], into tokens


class Tokeniser:
    def __init__(self, config: SegmenterConfig) -> None:
        self._pattern = token_pattern(config)
        self._cached = lru_cache(CACHED)(self._cut)

    def __call__(self, chunks: Chunks) -> Tokens:
        pieces, firsts, counts = self._pieces(chunks.texts)
        encoded = pc.dictionary_encode(pieces)
        counts = counts[chunks.ids]
        bounds = bounds_of(counts)
        at = ranges(firsts[chunks.ids], counts)  # [tokens], into pieces

        passed = bounds_of(pc.utf8_length(pieces).to_numpy()[at])
        starts = passed[:-1] + np.repeat(chunks.starts - passed[bounds[:-1]], counts)
        document_bounds = bounds[chunks.document_bounds]
        gaps = np.full(len(at) + 1, NO_GAP, np.int8)
        gaps[bounds[1:]] = chunks.gaps
        gaps[document_bounds] = PARAGRAPH
        ids = encoded.indices.to_numpy().astype(np.intp)[at]
        return Tokens(encoded.dictionary, ids, starts, gaps[:-1], document_bounds)

    def _pieces(self, texts: pa.StringArray) -> tuple[pa.StringArray, Ints, Ints]:
        """The tokens of all texts, with where each text's begin and how many it has."""
        # Nine in ten are letters with at most one mark after them, and need no pattern.
        stems = pc.utf8_rtrim(texts, _MARKS)
        n_marks = pc.binary_length(texts).to_numpy() - pc.binary_length(stems).to_numpy()
        letters = mask(pc.utf8_is_alpha(stems))
        bare, marked = np.flatnonzero(letters & (n_marks == 0)), np.flatnonzero(letters & (n_marks == 1))
        others = np.flatnonzero(~letters | (n_marks > 1))

        marks = pc.utf8_slice_codeunits(texts.take(marked), -1)
        interleaved = np.arange(2 * len(marked)).reshape(2, -1).T.ravel()
        pairs = pa.concat_arrays([stems.take(marked), marks]).take(interleaved)
        cut = [
            self._cached(text) if len(text) <= LONGEST_CACHED else self._cut(text)
            for text in texts.take(others).to_pylist()
        ]
        pieces = [stems.take(bare), pairs, pa.array(list(chain.from_iterable(cut)), pa.string())]

        order = np.concatenate([bare, marked, others])
        firsts, counts = np.empty((2, len(texts)), np.intp)
        counts[bare], counts[marked], counts[others] = 1, 2, list(map(len, cut))
        firsts[order] = bounds_of(counts[order])[:-1]
        return pa.concat_arrays(pieces), firsts, counts

    def _cut(self, text: str) -> tuple[str, ...]:
        if is_plain(text):
            return tuple([match[0] for match in self._pattern.finditer(text)])
        parts = clusters(text)
        return tuple("".join(parts[m.start() : m.end()]) for m in self._pattern.finditer(skeleton(text)))
