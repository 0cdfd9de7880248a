"""A local or remote folder in which a file appears whole or not at all."""

import errno
import os
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.corpus.locations import Location

DRAFTS = "_tmp"
PATIENCE_SECONDS = 900
_FILES_AT_ONCE = 1000


class StorageUnavailableError(MorphrayError):
    """A remote store failed, and may be back soon."""


class Outage:
    """A spell of failures from a remote store."""

    def __init__(self) -> None:
        self._waited = 0

    def sit_out(self, error: MorphrayError) -> None:
        """Wait a little longer each time, and raise the error when the outage has lasted too long."""
        from botocore.exceptions import NoCredentialsError  # type: ignore[import-untyped]

        # A busy instance may fail to get its role for a moment, but a node without one never will.
        if self._waited >= (10 if isinstance(error.__cause__, NoCredentialsError) else PATIENCE_SECONDS):
            raise error
        pause = min(self._waited + 1, 30)
        time.sleep(pause)
        self._waited += pause


class Folder:
    def __init__(self, url: str) -> None:
        location = Location.of(url)
        self._fs, self._root, self.url = location.filesystem, location.path, location.url
        self.is_local = not location.prefix

    def names(self, subfolder: str = "") -> set[str]:
        with self._reaching(), suppress(FileNotFoundError):
            paths = self._fs.ls(f"{self._root}/{subfolder}", detail=False)
            return {path.rpartition("/")[2] for path in paths} - {""}
        return set()

    def read(self, name: str) -> bytes | None:
        with self._reaching(), suppress(FileNotFoundError):
            return bytes(self._fs.cat_file(f"{self._root}/{name}"))
        return None

    def read_all(self, names: Sequence[str]) -> Iterator[bytes]:
        for start in range(0, len(names), _FILES_AT_ONCE):
            paths = [f"{self._root}/{name}" for name in names[start : start + _FILES_AT_ONCE]]
            with self._reaching():
                contents = self._fs.cat_ranges(paths, None, None, on_error="raise")
            yield from contents

    def write(self, name: str, content: bytes) -> None:
        """Write or replace a file, and sit out an outage."""
        outage = Outage()
        while True:
            try:
                with self._reaching():
                    return self._write(name, content, exclusive=False)
            except StorageUnavailableError as error:
                outage.sit_out(error)

    def create(self, name: str, content: bytes) -> None:
        """Write a file unless it exists. Of several that try at once, one succeeds."""
        with self._reaching():
            try:
                self._write(name, content, exclusive=True)
            except OSError:  # stores differ in how they say that it exists
                if self.read(name) is None:
                    raise

    def remove(self, name: str) -> None:
        with self._reaching(), suppress(FileNotFoundError):
            self._fs.rm_file(f"{self._root}/{name}")

    def sweep(self) -> None:
        """Remove the drafts of killed writers. A live writer that loses its draft writes it again."""
        if self.is_local:
            for name in self.names(DRAFTS):
                self.remove(f"{DRAFTS}/{name}")
            with suppress(OSError):
                Path(self._root, DRAFTS).rmdir()

    def _write(self, name: str, content: bytes, exclusive: bool) -> None:
        if not self.is_local:  # an object store shows an upload only when it is complete
            self._fs.pipe_file(f"{self._root}/{name}", content, mode="create" if exclusive else "overwrite")
            return
        target, draft = Path(self._root, name), Path(self._root, DRAFTS, uuid.uuid4().hex)
        while True:
            target.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):  # `exist_ok` looks again, and fails if a sweep came between
                draft.parent.resolve().mkdir()  # a dangling link would keep this loop going
            try:
                with draft.open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                _link(draft, target) if exclusive else draft.replace(target)
                return
            except FileNotFoundError:  # another job has swept
                continue
            finally:
                draft.unlink(missing_ok=True)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        self._fs.invalidate_cache()  # other machines write here too
        try:
            yield
        except MorphrayError:
            raise
        except Exception as error:  # each storage client has exceptions of its own
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise MorphrayError(
                    f"no space is left for {self.url}: make room and run the same command to resume"
                ) from None
            lasting = self.is_local or isinstance(error, PermissionError | FileNotFoundError)
            kind = MorphrayError if lasting else StorageUnavailableError
            raise kind(f"cannot use the output {self.url}: {str(error) or type(error).__name__}") from error


def _link(draft: Path, target: Path) -> None:
    """Unlike a rename, a link never replaces its target. exFAT and most FUSE mounts have no links."""
    try:
        target.hardlink_to(draft)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS) or target.exists():
            raise
        draft.replace(target)
