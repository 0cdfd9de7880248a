"""Documents that cannot be annotated."""

from typing import NamedTuple

from morphray.pipeline.corpus.options import MIB

LARGEST_RAW = MIB
_ADVICE = {
    "malformed": "check --format",
    "bad-bytes": "name the encoding with --encoding",
    "missing-text": "check --text-column",
    "too-large": "raise --max-document-bytes, or for plain text give --document line",
}


class Reject(NamedTuple):
    file: str
    position: int
    """The document's first line, or its row in Parquet and Arrow, counted from 1."""
    reason: str
    """Reading gives `malformed`, `bad-bytes`, `lone-surrogate`, `missing-text` or `too-large`."""
    detail: str
    raw: bytes | None
    """What stood in the file, unless that is more than LARGEST_RAW."""


class BadDocumentError(Exception):
    """Raised where a fault is seen, and made a `Reject` where the document's place is known."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail

    def at(self, file: str, position: int, raw: bytes | None) -> Reject:
        return Reject(
            file, position, self.reason, self.detail, raw if len(raw or b"") <= LARGEST_RAW else None
        )


def too_large(limit: int) -> BadDocumentError:
    return BadDocumentError("too-large", f"the document is over --max-document-bytes, which is {limit:,}")


def advice(reason: str) -> str:
    """What to do if most documents are rejected for this reason."""
    return _ADVICE.get(reason, "check the input")
