"""Documents cut at white space, without a Python step for each chunk."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints, Mask, bounds_of, mask, utf8

NO_GAP, SPACE, LINE, PARAGRAPH = range(4)
"""What stands before a token. A document starts with a paragraph."""

_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
_WIDE_SPACES = {
    width: [int.from_bytes(code) for code in map(str.encode, _SPACES) if len(code) == width]
    for width in (2, 3)
}
_BREAK = r"[\n\v\r\x{1C}-\x{1E}\x{85}\x{2028}]"
_BLANK_LINE = rf"[\f\x{{2029}}]|{_BREAK}(?s:.*){_BREAK}"


@dataclass(frozen=True)
class TextChunks:
    """Stretches between white space. A document that starts with white space has an empty one first."""

    texts: pa.StringArray  # [texts], with few repeats
    ids: Ints  # [chunks], into texts
    starts: Ints  # [chunks], in code points from the start of the chunk's document
    gaps: Ints  # [chunks]: what follows the chunk
    document_bounds: Ints  # [documents + 1], into chunks

    @classmethod
    def of(cls, documents: pa.StringArray) -> Self:
        data, offsets = utf8(documents.cast(pa.string()))
        space = _spaces(data)
        first = np.ones(len(data) + 1, bool)
        np.greater(space[:-1], space[1:], out=first[1:-1])
        first[offsets] = True
        cuts = np.flatnonzero(first).astype(np.int32)

        # Each chunk keeps the white space after it, so the chunks are a view of the documents' own bytes.
        spaced = pa.StringArray.from_buffers(len(cuts) - 1, pa.py_buffer(cuts), pa.py_buffer(data))
        encoded = pc.dictionary_encode(spaced)
        distinct, ids = encoded.dictionary, encoded.indices.to_numpy().astype(np.intp)
        document_bounds = np.searchsorted(cuts, offsets)
        starts = bounds_of(pc.utf8_length(distinct).to_numpy()[ids])
        starts = starts[:-1] - np.repeat(starts[document_bounds[:-1]], np.diff(document_bounds))
        return cls(pc.utf8_rtrim(distinct, _SPACES), ids, starts, _gaps(distinct)[ids], document_bounds)


def _spaces(data: NDArray[np.uint8]) -> Mask:
    """The bytes of white space. Subtraction wraps around, so each comparison tests a range."""
    space: Mask = (data - 0x09 < 5) | (data - 0x1C < 5)
    leads = np.flatnonzero((data == 0xC2) | (data - 0xE1 < 3))
    code = data[leads].astype(np.int32)
    for width, codes in _WIDE_SPACES.items():
        code = code << 8 | data.take(leads + width - 1, mode="clip")
        space[leads[np.isin(code, codes), None] + np.arange(width)] = True
    return space


def _gaps(spaced: pa.StringArray) -> Ints:
    gaps = np.full(len(spaced), SPACE, np.int8)
    broken = np.flatnonzero(mask(pc.match_substring_regex(spaced, rf"[\f\x{{2029}}]|{_BREAK}")))
    blank = pc.match_substring_regex(pc.replace_substring(spaced.take(broken), "\r\n", "\n"), _BLANK_LINE)
    gaps[broken] = np.where(mask(blank), PARAGRAPH, LINE)
    return gaps
