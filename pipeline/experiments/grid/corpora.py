"""The files of a grid's corpus."""

import hashlib
import sys
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import NamedTuple

import fsspec

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import storage_errors
from morphray.pipeline.experiments.grid.config import GridCorpus
from morphray.pipeline.experiments.treebanks.conversion import PARTS, convert


class CorpusSplit(NamedTuple):
    train: str
    dev: str
    test: str


def find_files(folder: str, corpus: GridCorpus) -> list[str]:
    """The files that count; of CoNLL-U, those of train, dev and test in that order."""
    with storage_errors(folder):
        fs, root = fsspec.url_to_fs(folder)
        paths = sorted(fs.find(root, maxdepth=1))
    named = {PurePosixPath(path).name: fs.unstrip_protocol(path) for path in paths}
    if corpus.format != "conllu":
        urls = [url for name, url in named.items() if not name.lower().startswith((".", "readme", "license"))]
        if not urls:
            raise MorphrayError(f"{folder} holds no files: give the folder of the corpus")
        return urls
    urls = []
    for pattern in (f"*{part}.conllu*" for part in PARTS):
        found = [url for name, url in named.items() if fnmatchcase(name, pattern)]
        if len(found) != 1:
            raise MorphrayError(f"{folder} must have one file named like {pattern}, and has {len(found)}")
        urls += found
    return urls


def split_of(urls: list[str], corpus: GridCorpus, scratch: str) -> CorpusSplit:
    if corpus.format == "conllu":
        return CorpusSplit(*urls)
    print(convert(urls, corpus.format, scratch).describe(), file=sys.stderr)
    return CorpusSplit(*(f"{scratch}/{part}.conllu" for part in PARTS))


def digest_of(urls: Iterable[str]) -> str:
    """Of the files' content, so that they may move."""
    digest = hashlib.sha256()
    for url in urls:
        with storage_errors(url), fsspec.open(url, expand=False) as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()[:16]
