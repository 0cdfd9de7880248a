"""Pretrained word vectors, from fastText's text format."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import open_text


@dataclass(frozen=True, eq=False)
class WordVectors:
    words: list[str]
    """In lower case."""
    values: NDArray[np.float32]  # [words, width]

    @classmethod
    def read(cls, url: str, width: int) -> Self:
        """Of words that differ only in case the first counts, which in a `.vec` file is the most frequent."""
        rows: dict[str, NDArray[np.float32]] = {}
        number = 1
        # As bytes, since a word may be cut within a character, or be a no-break space.
        with open_text(url) as text:
            try:
                count, stated = map(int, next(text.buffer, b"").split())
                if stated != width:
                    raise MorphrayError(f"{url} has vectors of {stated}: set the tagger's word_width to that")
                for number, line in enumerate(text.buffer, 2):  # noqa: B007
                    word, _, numbers = line.partition(b" ")
                    values = np.array(numbers.split(), np.float32).reshape(width)
                    rows.setdefault(word.decode(errors="replace").lower(), np.asarray_chkfinite(values))
            except ValueError:
                raise MorphrayError(
                    f"{url}, line {number}: a .vec file starts with the count and width of its vectors, "
                    "and then has a word and that many numbers on each line"
                ) from None
        if number - 1 != count or not count:
            raise MorphrayError(f"{url} announces {count:,} vectors and holds {number - 1:,}: fetch it again")
        return cls(list(rows), np.stack(list(rows.values())))
