"""How the input is to be read."""

import codecs
from typing import Literal

from pydantic import Field, field_validator

from morphray.models.base.settings import Settings

Format = Literal["parquet", "arrow", "jsonl", "text", "prevertical", "conllu"]
MIB = 1 << 20


class ReadOptions(Settings):
    """All of these shape the units or their documents, so a rerun must use the same."""

    text_column: str = "text"
    """Of Parquet, Arrow and JSON Lines. Dots lead into nested columns."""
    id_column: str | None = None
    """By default `id`, if there is one."""
    encoding: str = "utf-8"
    format: Format | None = None
    """By default, each file's extension tells."""
    document: Literal["block", "line", "file"] = "block"
    """What a document is in plain text. Blocks lie between blank lines."""
    unit_bytes: int | None = Field(default=None, ge=1, le=256 * MIB)
    """By default 2 MiB, and more for an input that would have over 100,000 units."""
    max_document_bytes: int = Field(default=16 * MIB, ge=1, le=256 * MIB)

    @field_validator("encoding")
    @classmethod
    def _canonical(cls, encoding: str) -> str:
        try:
            "".encode(encoding)  # unlike a look-up, this refuses codecs such as base64
        except LookupError:
            raise ValueError(f"unknown encoding {encoding!r}; try utf-8, utf-16 or cp1257") from None
        return codecs.lookup(encoding).name.removesuffix("-sig")
