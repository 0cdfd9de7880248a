"""From files, folders, globs and URLs to the files to read, and those to leave."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any, NamedTuple, get_args

from fsspec.utils import glob_translate

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import compression_of, reaching
from morphray.models.base.settings import Settings
from morphray.pipeline.corpus.locations import Location, identity
from morphray.pipeline.corpus.options import Format, ReadOptions
from morphray.pipeline.corpus.sources import Source

_FORMATS: dict[str, Format] = {
    **dict.fromkeys(["parquet", "pq"], "parquet"),
    **dict.fromkeys(["arrow", "arrows", "feather", "ipc"], "arrow"),
    **dict.fromkeys(["jsonl", "ndjson", "json"], "jsonl"),
    **dict.fromkeys(["txt", "text"], "text"),
    **dict.fromkeys(["prevert", "prevertical"], "prevertical"),
    "conllu": "conllu",
}
_COMPANIONS = {
    "documentation": r"(readme|licen[cs]e|copying|notice|changelog|citation)(\.[a-z_]+)*",
    "checksums": r"(.*[._-])?((md5|sha\d+)(sums?)?|checksums?)(\.txt|\.sha\d+)?|.*\.crc",
    "a data set's description": r"(dataset_infos?|dataset_dict|state)\.json",
}
_VERSION_KEYS = ("ETag", "etag", "blob_id", "mtime", "LastModified", "last_modified", "updated", "created")
_EMPTY = "empty, without even a header"
_NAME_THE_FORMAT = f"name it with --format ({', '.join(get_args(Format))})"

Info = dict[str, Any]


class Skipped(Settings):
    url: str
    reason: str


class Listing(NamedTuple):
    sources: list[Source]
    """Sorted by URL, each file once; never empty."""
    skipped: list[Skipped]


def discover(inputs: Sequence[str], options: ReadOptions, exclude: Sequence[str] = ()) -> Listing:
    """List files, folders, globs and URLs, leaving out the folders in `exclude`."""
    excluded = {identity(Location.of(url).url) for url in exclude}
    found: dict[str, Source] = {}
    skipped: dict[str, Skipped] = {}
    for given in inputs:
        location = Location.of(given)
        with reaching(location.url):
            entries = list(_expand(location, options, excluded))
        if not entries:
            raise MorphrayError(f"found no file in {given}")
        for entry in entries:
            if isinstance(entry, Source):
                found[entry.url] = entry
            else:
                skipped[entry.url] = entry
    if not found:
        reasons = Counter(entry.reason for entry in skipped.values())
        counts = ", ".join(f"{count} ({reason})" for reason, count in reasons.items())
        raise MorphrayError(f"nothing to read in {', '.join(inputs)}: skipped {counts}")

    distinct: dict[str, Source] = {}
    for url in sorted(found):
        first = distinct.setdefault(identity(url), found[url])
        skipped.pop(url, None)
        if first.url != url:
            skipped[url] = Skipped(url=url, reason=f"the same file as {first.url}")
    return Listing(list(distinct.values()), [skipped[url] for url in sorted(skipped)])


def _expand(given: Location, options: ReadOptions, excluded: set[str]) -> Iterator[Source | Skipped]:
    given.filesystem.invalidate_cache()
    root, pattern = given, ""
    while (info := root.info()) is None:  # a name that exists is no glob, whatever brackets it holds
        parent, _, name = root.path.rpartition("/")
        if not re.search(r"[*?\[]", root.path):
            raise MorphrayError(f"{given.url} does not exist")
        root, pattern = root.at(parent or "/"), f"{name}/{pattern}".rstrip("/")
    if info["type"] == "directory":
        yield from _Walk(options, excluded, root, pattern).folder(root, matched=not pattern)
    elif not pattern:
        entry = _describe(root.url, info, options)
        if isinstance(entry, Skipped) and entry.reason != _EMPTY:
            raise MorphrayError(f"cannot read {entry.url}: it is {entry.reason}")
        yield entry


class _Walk:
    """fsspec's own `find` and `glob` pass over unreadable folders and links to folders without a word."""

    def __init__(self, options: ReadOptions, excluded: set[str], root: Location, pattern: str) -> None:
        self._options, self._excluded = options, excluded
        self._root_length = len(root.path.rstrip("/")) + 1
        self._matches = re.compile(glob_translate(pattern or "*")).match
        self._parts = pattern.split("/")
        self._ancestors: list[str] = []

    def folder(self, folder: Location, matched: bool) -> Iterator[Source | Skipped]:
        real = identity(folder.url)
        if real in self._excluded:
            yield Skipped(url=folder.url, reason="the output folder")
        elif real not in self._ancestors:  # else a link has led back up
            self._ancestors.append(real)
            for info in folder.filesystem.ls(folder.path, detail=True):
                child = folder.at(info["name"].rstrip("/"))
                if child.path != folder.path:  # object stores list a folder's own marker
                    yield from self._entry(child, (info.get("islink") and child.info()) or info, matched)
            self._ancestors.pop()

    def _entry(self, entry: Location, info: Info, matched: bool) -> Iterator[Source | Skipped]:
        matched = matched or bool(self._matches(entry.path[self._root_length :]))
        is_folder = info["type"] == "directory"
        may_hold_matches = "**" in self._parts or len(self._ancestors) < len(self._parts)
        if not (matched or (is_folder and may_hold_matches)):
            return
        name = entry.path.rpartition("/")[2]
        if name.startswith((".", "_")) and name not in self._parts:
            yield Skipped(url=entry.url, reason="hidden")
        elif is_folder:
            yield from self.folder(entry, matched)
        elif kind := _companion(name.lower(), self._options):
            yield Skipped(url=entry.url, reason=kind)
        else:
            yield _describe(entry.url, info, self._options)


def _companion(name: str, options: ReadOptions) -> str | None:
    """What kind of file this is, if it only accompanies the data."""
    extension = _extension(name)
    if extension in _FORMATS.keys() - {"txt", "text", "json"}:
        return None
    if extension in ("md", "rst") and options.format not in (None, "text"):
        return "documentation"
    return next((kind for kind, names in _COMPANIONS.items() if re.fullmatch(names, name)), None)


def _extension(url: str) -> str:
    """The one before that of the compression."""
    path = PurePosixPath(url.lower())
    return PurePosixPath(path.stem if compression_of(url) else path).suffix[1:]


def _describe(url: str, info: Info, options: ReadOptions) -> Source | Skipped:
    if re.search("[\ud800-\udfff]", url):
        raise MorphrayError(f"the name {os.fsencode(url)!r} is not UTF-8: rename the file")
    format_, compression = options.format or _FORMATS.get(_extension(url)), compression_of(url)
    if info["type"] != "file" or info["size"] is None:
        return Skipped(url=url, reason="not a regular file of known size")
    if format_ is None:
        return Skipped(url=url, reason=f"of unknown format; {_NAME_THE_FORMAT}")
    if not info["size"] and (compression or format_ in ("parquet", "arrow")):
        return Skipped(url=url, reason=_EMPTY)
    stamp = next((info[key] for key in _VERSION_KEYS if info.get(key)), "")
    version = str(stamp.timestamp() if isinstance(stamp, datetime) else stamp).strip('"')
    return Source(url=url, size=info["size"], version=version, format=format_, compression=compression)
