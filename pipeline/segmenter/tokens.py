"""Chunks cut into tokens, each distinct chunk once and without regard to its context."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from morphray.models.base.arrays import Ints, Mask, bounds_of, mask, ranges
from morphray.pipeline.segmenter.chunks import NO_GAP, PARAGRAPH, TextChunks
from morphray.pipeline.segmenter.config import SegmenterConfig
from morphray.pipeline.segmenter.patterns import token_pattern

CACHED = 50_000
LONGEST_CACHED = 60
_MARKS = ",.:;!?)"

_INVISIBLE = r"[\p{Cc}\p{Cf}]"
# Flags are matched apart, as \X counts back through the whole run for each one.
_CLUSTER = regex.compile(
    rf"{_INVISIBLE}*+(?:(?:\p{{RI}}{{1,2}}|\X)(?:{_INVISIBLE}|\p{{GCB=Extend}}|\p{{GCB=SpacingMark}})*+)?"
)
_JOINING = regex.compile(r"[\p{Cf}\P{GCB=Other}]")
_PICTURE = regex.compile("[\N{VARIATION SELECTOR-16}\N{COMBINING ENCLOSING KEYCAP}]")
_VISIBLE = regex.compile(r"[^\p{Cc}\p{Cf}]")
_TYPOGRAPHY = str.maketrans("’‘´`ʼ‐‑", "'''''--")
_LETTER_APOSTROPHE = "\N{MODIFIER LETTER APOSTROPHE}"


@dataclass(frozen=True)
class RawTokens:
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

    def __call__(self, chunks: TextChunks) -> RawTokens:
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
        return RawTokens(encoded.dictionary, ids, starts, gaps[:-1], document_bounds)

    def _pieces(self, texts: pa.StringArray) -> tuple[pa.StringArray, Ints, Ints]:
        """The tokens of all texts, with where each text's begin and how many it has."""
        # Nine in ten are letters with at most one mark after them, and need no pattern.
        stems = pc.utf8_rtrim(texts, _MARKS)
        n_marks = pc.binary_length(texts).to_numpy() - pc.binary_length(stems).to_numpy()
        letters = only_letters(stems)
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
        spans = [match.span() for match in self._pattern.finditer(skeleton(text))]
        if _is_plain(text):
            return tuple([text[start:end] for start, end in spans])
        clusters = _clusters(text)
        return tuple(["".join(clusters[start:end]) for start, end in spans])


def only_letters(texts: pa.StringArray) -> Mask:
    """Unicode counts one apostrophe as a letter, which the segmenter does not."""
    return mask(pc.utf8_is_alpha(texts)) & ~mask(pc.match_substring_regex(texts, _LETTER_APOSTROPHE))


def _is_plain(text: str) -> bool:
    """Whether each character is a cluster of its own, visible and composed."""
    if text.isascii():
        return text.isprintable()
    return not _JOINING.search(text) and unicodedata.is_normalized("NFC", text)


def _clusters(text: str) -> list[str]:
    """Grapheme clusters. An invisible character goes with the one before it, or else the one after."""
    return _CLUSTER.findall(text)[:-1]  # the last match is the empty one at the end


def skeleton(text: str) -> str:
    """The text as rules see it: the composed base of each cluster, with one apostrophe and one hyphen."""
    return (text if _is_plain(text) else "".join(map(_base, _clusters(text)))).translate(_TYPOGRAPHY)


def _base(cluster: str) -> str:
    if _PICTURE.search(cluster):
        return "\N{WHITE SMILING FACE}"
    if not (visible := _VISIBLE.search(cluster)):
        return "\N{REPLACEMENT CHARACTER}"
    # Normalising sorts marks in quadratic time, and no letter is composed of more than four characters.
    return unicodedata.normalize("NFC", cluster[visible.start() :][:4])[0]
