import bz2
import gzip
import lzma

import pyarrow as pa
import pytest

from morphray.models import store
from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import open_text, write_atomically, write_file
from morphray.models.data import conllu

TEXT = "".join(f"{n} öö\n" for n in range(5000))
PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize("extension", ["txt", "zstd", "GZ", *PACKERS])
def test_what_is_written_by_extension_is_read_by_it(tmp_path, extension):
    url = str(tmp_path / f"a.{extension}")
    write_file([TEXT.encode("utf-8-sig")], url)
    with open_text(url) as lines:
        assert "".join(lines) == TEXT


@pytest.mark.parametrize("extension", PACKERS)
@pytest.mark.parametrize("damage", [lambda data: data[:-99], lambda data: data[:20] + bytes(99) + data[20:]])
def test_a_damaged_file_is_named(tmp_path, extension, damage):
    path = tmp_path / f"a.{extension}"
    path.write_bytes(damage(PACKERS[extension](TEXT.encode())))
    with pytest.raises(MorphrayError, match=path.name), open_text(str(path)) as lines:
        list(lines)


@pytest.mark.parametrize(
    "use", [lambda url: list(conllu.read(url)), lambda url: store.locate("nl", url), store.exists]
)
def test_a_storage_that_cannot_be_reached_is_named(use):
    with pytest.raises(MorphrayError, match=r"^cannot read foo://b/x: .*foo$"):
        use("foo://b/x")


def test_a_model_without_its_seen_forms_is_incomplete(tmp_path):
    with pytest.raises(MorphrayError, match=r"seen\.marisa"):
        store.seen_forms(tmp_path)


@pytest.mark.parametrize("scheme", ["", "memory://"])
def test_an_exclusive_write_never_replaces_a_file(tmp_path, scheme):
    url = f"{scheme}{tmp_path}/new/file"
    write_atomically(url, b"first", exclusive=True)
    with pytest.raises(FileExistsError):
        write_atomically(url, b"second", exclusive=True)
    with open_text(url) as file:
        assert file.read() == "first"


def test_a_draft_lies_where_it_is_asked_to_and_goes_when_the_write_fails(tmp_path):
    def chunks():
        yield b"half"
        assert len(list((tmp_path / "drafts").iterdir())) == 1
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_atomically(tmp_path / "file", chunks(), drafts=tmp_path / "drafts")
    assert [path.name for path in tmp_path.rglob("*")] == ["drafts"]
