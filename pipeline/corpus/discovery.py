from collections.abc import Sequence
from typing import NamedTuple

from morphray.models.settings import Settings
from morphray.pipeline.corpus.options import ReadOptions
from morphray.pipeline.corpus.sources import Source


class Skipped(Settings):
    url: str
    reason: str


class Listing(NamedTuple):
    sources: list[Source]
    """Sorted by URL, each file once; never empty."""
    skipped: list[Skipped]


def discover(inputs: Sequence[str], options: ReadOptions, exclude: Sequence[str] = ()) -> Listing:
    """List files, folders, globs and URLs, leaving out the folders in `exclude`."""
    raise NotImplementedError
