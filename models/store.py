"""Where models lie: in the package, in a folder, or behind a URL. A model is a folder without subfolders."""

import atexit
import hashlib
import shutil
import tempfile
from pathlib import Path

import fsspec
from fsspec.implementations.local import LocalFileSystem
from marisa_trie import Trie

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import reaching
from morphray.models.config import CARD_FILE, CONFIG_FILE, OPTIONAL_FILES, SEEN_FILE, ModelConfig

SHIPPED = Path(__file__).parent / "shipped"


def locate(lang: str, url: str | None = None) -> Path:
    """A local folder that holds the model at `url`, or else the language's shipped model."""
    folder = _shipped(lang) if url is None else _fetch(url)
    if (found := ModelConfig.load(folder).lang) != lang:
        raise MorphrayError(f"the model is for {found!r}, not {lang!r}: use --lang {found} or another model")
    return folder


def fingerprint(folder: Path) -> str:
    """Changes with anything that can change the model's results."""
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.is_file() and path.name != CARD_FILE and not path.name.startswith("."):
            with path.open("rb") as file:
                digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def seen_forms(folder: Path) -> Trie:
    """The forms of the model's gold training data."""
    try:
        return Trie().load(str(folder / SEEN_FILE))
    except (OSError, RuntimeError):
        raise MorphrayError(f"the model in {folder} is incomplete or damaged: no valid {SEEN_FILE}") from None


def exists(url: str) -> bool:
    with reaching(url):
        fs, root = fsspec.url_to_fs(url)
        fs.invalidate_cache()
        return bool(fs.exists(f"{root}/{CONFIG_FILE}"))


def publish(folder: Path, url: str) -> None:
    """Copy a model to `url`. Its config goes last, so that an interrupted copy is never taken for a model."""
    with reaching(url, "write"):
        fs, root = fsspec.url_to_fs(url)
        fs.invalidate_cache()
        for name in (CONFIG_FILE, *OPTIONAL_FILES):
            if fs.exists(f"{root}/{name}"):
                fs.rm_file(f"{root}/{name}")
        fs.makedirs(root, exist_ok=True)
        for path in sorted(folder.iterdir(), key=lambda path: path.name == CONFIG_FILE):
            fs.put_file(str(path), f"{root}/{path.name}")


def _shipped(lang: str) -> Path:
    codes = sorted(path.parent.name for path in SHIPPED.glob(f"*/{CONFIG_FILE}"))
    if lang not in codes:
        raise MorphrayError(f"no model ships for {lang!r}: choose one of {', '.join(codes)}, or give --model")
    return SHIPPED / lang


def _fetch(url: str) -> Path:
    with reaching(url):
        fs, root = fsspec.url_to_fs(url)
        if isinstance(fs, LocalFileSystem):
            return Path(root)
        if not exists(url):
            raise MorphrayError(f"{url} is not a morphray model: it lacks a {CONFIG_FILE}")
        folder = Path(tempfile.mkdtemp(prefix="morphray-model-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        for path in fs.find(root, maxdepth=1):
            fs.get_file(path, str(folder / Path(path).name))
    return folder
