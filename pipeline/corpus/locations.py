"""A path on a file system, and the URL by which any worker finds it again."""

import os
import re
from dataclasses import dataclass, replace
from typing import Any, Self

import fsspec
from fsspec.implementations.local import LocalFileSystem

from morphray.models.base.errors import MorphrayError

_SECRET = re.compile(r"://[^/:]*:(?![0-9]+/).*@|^https?://([^/]*@|.*\?)", re.IGNORECASE)


@dataclass(frozen=True)
class Location:
    filesystem: fsspec.AbstractFileSystem
    prefix: str
    """What the file system strips from a URL: the protocol, and for some the host."""
    path: str

    @classmethod
    def of(cls, url: str) -> Self:
        if _SECRET.search(url):
            raise MorphrayError(
                "a URL has a password, token or query in it, which would be stored with the output: "
                "remove it, and give credentials in the environment or in fsspec's configuration"
            )
        if "::" in url.partition("://")[0] or url.count("://") > 1:
            raise MorphrayError(f"cannot open {url}: chained URLs are not supported")
        try:
            filesystem, path = fsspec.url_to_fs(url)
        except (ImportError, ValueError) as error:
            raise MorphrayError(f"cannot open {url}: {error}") from None
        if isinstance(filesystem, LocalFileSystem):
            return cls(filesystem, "", os.path.normpath(path))
        path = path.rstrip("/")
        return cls(filesystem, url.rstrip("/").removesuffix(path), path)

    @property
    def url(self) -> str:
        return self.prefix + self.path

    def at(self, path: str) -> Self:
        return replace(self, path=path)

    def info(self) -> dict[str, Any] | None:
        """With links followed; None if nothing is there."""
        try:
            return dict(self.filesystem.info(self.path))
        except (FileNotFoundError, NotADirectoryError):
            return None


def refuse_fleeting(output: str) -> None:
    """A relative path under `ray job submit` lasts only as long as the job."""
    if "/runtime_resources/working_dir_files/" in Location.of(output).url:
        raise MorphrayError(
            "the output would lie in Ray's copy of the working directory, which Ray deletes: "
            "give an absolute path or a URL"
        )


def identity(url: str) -> str:
    """The same for all links to a file."""
    return url if "://" in url else os.path.realpath(url)
