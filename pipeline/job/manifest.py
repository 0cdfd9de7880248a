"""What an output folder holds, and how jobs agree on that without a lock.

A part follows from the manifest alone, so jobs that agree on the manifest write the same parts. The first
job creates `_manifest.json`. One that brings new files creates the next numbered file in `_revisions/` and
then copies it there. Only one of two jobs can create a file; the other reads it and tries again.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

from morphray.models.base.errors import MorphrayError
from morphray.models.base.settings import Settings
from morphray.pipeline.corpus import Layout, Plan, ReadOptions
from morphray.pipeline.job.config import PartFormat
from morphray.pipeline.job.storage import Folder

FORMAT_VERSION = 1
MANIFEST = "_manifest.json"
REVISIONS = "_revisions"


class Recipe(Settings):
    """All that decides the results, besides the input."""

    lang: str
    model: str
    """Its fingerprint."""
    morphray: str
    """The version."""
    output_format: PartFormat
    read: ReadOptions

    def differences(self, wanted: "Recipe") -> Iterator[str]:
        old, new = ({**dict(recipe), **dict(recipe.read), "read": None} for recipe in (self, wanted))
        for name in old:
            if old[name] != new[name]:
                was, now = (str(side[name])[: 12 if name == "model" else None] for side in (old, new))
                yield f"{name.replace('_', '-')} was {was} and is now {now}"


class Manifest(Settings):
    format_version: int = FORMAT_VERSION
    revision: int = 0
    recipe: Recipe
    layout: Layout
    plan: Plan

    def to_bytes(self) -> bytes:
        return json.dumps(self.model_dump(mode="json"), indent=1).encode()


def load(folder: Folder) -> Manifest | None:
    """The newest revision."""
    manifest, name = None, MANIFEST
    while (content := folder.read(name)) is not None:
        manifest = _parse(content, f"{folder.url}/{name}")
        name = _name(manifest.revision + 1)
    return manifest


def agree(folder: Folder, revise: Callable[[Manifest | None], Manifest]) -> Manifest:
    """Store what `revise` makes of the newest revision, until it has nothing more to change."""
    while (wanted := revise(stored := load(folder))) != stored:
        revision = 0 if stored is None else stored.revision + 1
        folder.create(_name(revision), wanted.model_copy(update={"revision": revision}).to_bytes())
    return wanted


def _name(revision: int) -> str:
    return f"{REVISIONS}/{revision:06d}.json" if revision else MANIFEST


def _parse(content: bytes, source: str) -> Manifest:
    try:
        values: dict[str, Any] = json.loads(content)
        version = values["format_version"]
    except (ValueError, KeyError, TypeError):
        raise MorphrayError(f"{source} is damaged, or not morphray's: choose another folder") from None
    if version != FORMAT_VERSION:
        raise MorphrayError(
            f"{source} has format version {version}, but this morphray knows only {FORMAT_VERSION}"
        )
    return Manifest.check(values, source)
