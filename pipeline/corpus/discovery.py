"""From files, folders, globs and URLs to the files to read, and those to leave."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from fsspec.utils import glob_translate

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import compression_of
from morphray.pipeline.corpus.formats import BY_EXTENSION, FORMATS, TABLE_FORMATS, read_records
from morphray.pipeline.corpus.locations import Location, identity, patiently
from morphray.pipeline.corpus.options import MIB, ReadOptions
from morphray.pipeline.corpus.rejects import BadFileError, SkippedFile
from morphray.pipeline.corpus.sources import SourceFile, StoredFile

_COMPANIONS = {
    "documentation": r"(readme|licen[cs]e|copying|notice|changelog|citation)(\.[a-z_]+)*",
    "checksums": r"(.*[._-])?((md5|sha\d+)(sums?)?|checksums?)(\.txt|\.sha\d+)?|.*\.crc",
    "a data set's description": r"(dataset_infos?|dataset_dict|state)\.json",
}
_LEIPZIG_TABLE = re.compile(r"(.*)-(?:words|sources|meta|inv_\w+|co_\w+|sim_\w+|\w+_base)\.txt(\.\w+)?")
_MANIFEST = "_manifest.json"
_SIDECAR_FORMATS = ("json", "jsonl", "csv", "tsv")
_MOST_SUSPECTS = 64
_LISTING_SECONDS = 120
"""To wait for a web server that has not answered yet, and whose name may be mistyped."""
_VERSION_KEYS = ("ETag", "etag", "blob_id", "mtime", "LastModified", "last_modified", "updated", "created")
OWN_OUTPUT = "the output folder"
_EMPTY = "empty, without even a header"
_NAME_THE_FORMAT = f"name it with --format ({', '.join(FORMATS)})"

Info = dict[str, Any]


class InputListing(NamedTuple):
    sources: list[SourceFile]
    """Sorted by URL, each file once; never empty."""
    skipped: list[SkippedFile]


def discover(inputs: Sequence[str], options: ReadOptions, exclude: Sequence[str] = ()) -> InputListing:
    """List files, folders, globs and URLs, leaving out the folders in `exclude`."""
    if options.format not in (None, *FORMATS):
        raise MorphrayError(f"there is no format {options.format!r}: choose from {', '.join(FORMATS)}")
    excluded = {identity(Location.of(url).url) for url in exclude}
    found: dict[str, SourceFile] = {}
    skipped: dict[str, SkippedFile] = {}
    for given in inputs:
        location = Location.of(given)
        entries = patiently(location.url, partial(_list, location, options, excluded), _LISTING_SECONDS)
        if not entries:
            raise MorphrayError(f"found no file in {given}")
        for entry in entries:
            if isinstance(entry, SourceFile):
                found[entry.url] = entry
            else:
                skipped[entry.url] = entry
    for url in _leipzig_tables(found):
        skipped[url] = SkippedFile(
            url=found.pop(url).url, reason="a table that goes with a Leipzig sentence file"
        )
    if sidecars := _find_sidecars(list(found.values()), options):
        if len(sidecars) == len(found):
            raise sidecars[0]
        for error in sidecars:
            skipped[found.pop(error.url).url] = error.as_skipped()
    if not found:
        reasons = Counter(entry.reason for entry in skipped.values())
        counts = ", ".join(f"{count} ({reason})" for reason, count in reasons.items())
        raise MorphrayError(f"nothing to read in {', '.join(inputs)}: skipped {counts}")

    distinct: dict[str, SourceFile] = {}
    for url in sorted(found):
        first = distinct.setdefault(identity(url), found[url])
        skipped.pop(url, None)
        if first.url != url:
            skipped[url] = SkippedFile(url=url, reason=f"the same file as {first.url}")
    return InputListing(list(distinct.values()), [skipped[url] for url in sorted(skipped)])


def _leipzig_tables(found: dict[str, SourceFile]) -> list[str]:
    matches = filter(None, map(_LEIPZIG_TABLE.fullmatch, found))
    return [table[0] for table in matches if f"{table[1]}-sentences.txt{table[2] or ''}" in found]


def _find_sidecars(sources: list[SourceFile], options: ReadOptions) -> list[BadFileError]:
    """Look into the small files whose names are the least like others, so that a sidecar is never planned.

    One that is missed here is skipped when it is read.
    """

    def shape(source: SourceFile) -> str:
        return re.sub(r"\d+", "", source.url.rpartition("/")[2])

    def check(source: SourceFile) -> BadFileError | None:
        try:
            with StoredFile(source, is_glance=True) as file:
                next(read_records(source, file, options)[1], None)
        except BadFileError as error:
            if error.fault == "no-documents":
                return error
        return None

    counts = Counter(map(shape, sources))
    suspects = [source for source in sources if source.format in _SIDECAR_FORMATS and source.size <= MIB]
    suspects.sort(key=lambda source: (counts[shape(source)], source.url))
    with ThreadPoolExecutor(16) as pool:
        return list(filter(None, pool.map(check, suspects[:_MOST_SUSPECTS])))


def _list(given: Location, options: ReadOptions, excluded: set[str]) -> list[SourceFile | SkippedFile]:
    given.filesystem.invalidate_cache()
    root, pattern = given, ""
    while (info := root.info()) is None:  # a name that exists is no glob, whatever brackets it holds
        parent, _, name = root.path.rpartition("/")
        if not re.search(r"[*?\[]", root.path):
            raise MorphrayError(f"{given.url} does not exist")
        root, pattern = root.at(parent or "/"), f"{name}/{pattern}".rstrip("/")
    if info["type"] == "directory":
        return list(_FolderWalk(options, excluded, root, pattern).folder(root, matched=not pattern))
    if pattern:
        return []
    entry = _describe(root.url, info, options)
    if isinstance(entry, SkippedFile) and entry.reason != _EMPTY:
        raise MorphrayError(f"cannot read {entry.url}: it is {entry.reason}")
    return [entry]


class _FolderWalk:
    """fsspec's own `find` and `glob` pass over unreadable folders and links to folders without a word."""

    def __init__(self, options: ReadOptions, excluded: set[str], root: Location, pattern: str) -> None:
        self._options, self._excluded = options, excluded
        self._root_length = len(root.path.rstrip("/")) + 1
        self._matches = re.compile(glob_translate(pattern or "*")).match
        self._parts = pattern.split("/")
        self._ancestors: list[str] = []

    def folder(self, folder: Location, matched: bool) -> Iterator[SourceFile | SkippedFile]:
        real = identity(folder.url)
        if real in self._excluded:
            yield SkippedFile(url=folder.url, reason=OWN_OUTPUT)
        elif real not in self._ancestors:  # else a link has led back up
            listed = folder.filesystem.ls(folder.path, detail=True)
            if self._ancestors and _is_output(folder, listed):
                yield SkippedFile(url=folder.url, reason="an output of morphray")
                return
            self._ancestors.append(real)
            for info in listed:
                child = folder.at(info["name"].rstrip("/"))
                if child.path != folder.path:  # object stores list a folder's own marker
                    yield from self._entry(child, (info.get("islink") and child.info()) or info, matched)
            self._ancestors.pop()

    def _entry(self, entry: Location, info: Info, matched: bool) -> Iterator[SourceFile | SkippedFile]:
        matched = matched or bool(self._matches(entry.path[self._root_length :]))
        is_folder = info["type"] == "directory"
        may_hold_matches = "**" in self._parts or len(self._ancestors) < len(self._parts)
        if not (matched or (is_folder and may_hold_matches)):
            return
        name = entry.path.rpartition("/")[2]
        if name.startswith((".", "_")) and name not in self._parts:
            yield SkippedFile(url=entry.url, reason="hidden")
        elif is_folder:
            yield from self.folder(entry, matched)
        elif kind := _companion(name.lower(), self._options):
            yield SkippedFile(url=entry.url, reason=kind)
        else:
            yield _describe(entry.url, info, self._options)


def _is_output(folder: Location, listed: list[Info]) -> bool:
    """Other programs write manifests of the same name."""
    path = f"{folder.path}/{_MANIFEST}"
    has_manifest = any(info["name"] == path and info["type"] == "file" for info in listed)
    return has_manifest and b'"format_version"' in folder.filesystem.cat_file(path, start=0, end=1024)


def _companion(name: str, options: ReadOptions) -> str | None:
    """What kind of file this is, if it only accompanies the data."""
    extension = _extension(name)
    if extension in BY_EXTENSION.keys() - {"txt", "text", "json"}:
        return None
    if extension in ("md", "rst") and options.format not in (None, "text"):
        return "documentation"
    return next((kind for kind, names in _COMPANIONS.items() if re.fullmatch(names, name)), None)


def _extension(url: str) -> str:
    """The one before that of the compression."""
    path = PurePosixPath(url.lower())
    return PurePosixPath(path.stem if compression_of(url) else path).suffix[1:]


def listed_again(source: SourceFile) -> SourceFile | None:
    """The file as it is now; None if it is gone."""
    info = patiently(source.url, Location.of(source.url).info)
    if info is None or info["type"] != "file":
        return None
    return source.model_copy(update={"size": info["size"], "version": _version(source.url, info)})


def _version(url: str, info: Info) -> str:
    if "://" not in url:  # `created` is the inode's time, which moves even if the other is put back
        return f"{info['mtime']} {info['created']}"
    stamp = next((info[key] for key in _VERSION_KEYS if info.get(key)), "")
    return str(stamp.timestamp() if isinstance(stamp, datetime) else stamp).strip('"')


def _describe(url: str, info: Info, options: ReadOptions) -> SourceFile | SkippedFile:
    if re.search("[\ud800-\udfff]", url):
        raise MorphrayError(f"the name {os.fsencode(url)!r} is not UTF-8: rename the file")
    format_, compression = options.format or BY_EXTENSION.get(_extension(url)), compression_of(url)
    if info["type"] != "file" or info["size"] is None:
        return SkippedFile(url=url, reason="not a regular file of known size")
    if format_ is None:
        return SkippedFile(url=url, reason=f"of unknown format; {_NAME_THE_FORMAT}")
    if not info["size"] and (compression or format_ in TABLE_FORMATS):
        return SkippedFile(url=url, reason=_EMPTY)
    return SourceFile(
        url=url,
        size=info["size"],
        version=_version(url, info),
        format=format_,
        is_format_given=options.format is not None,
        compression=compression,
        encoding=options.encoding,
    )
