import pytest

from morphray.models import store
from morphray.models.base.errors import MorphrayError
from morphray.models.config import ANALYSES_FILE
from morphray.models.data.batch import Batch
from morphray.pipeline.analysers.stored import StoredAnalyses
from morphray.pipeline.analysers.vabamorf import Vabamorf
from morphray.pipeline.languages import load_language
from morphray.pipeline.training.unlabelled import commonest_forms


def test_the_shipped_analyses_are_those_that_vabamorf_gives():
    stored = StoredAnalyses.load(store.locate("et"))
    batch = Batch.from_sentences([[*stored.forms.to_pylist()[::100], "kassikäpajäljekesteta"]])
    assert len(batch.forms) > 1000
    assert Vabamorf(stored)(batch).types.analyses == Vabamorf()(batch).types.analyses


def test_only_repeated_words_of_letters_are_stored(tmp_path):
    (tmp_path / "a.txt").write_text(
        "koer kass ko\u00ader koer kass hiir mari@example.org 55 mari@example.org 55"
    )
    assert commonest_forms([str(tmp_path / "a.txt")], load_language("et"), 1) == ["koer"]
    Vabamorf().stored(commonest_forms([str(tmp_path / "a.txt")], load_language("et"), 9)).save(tmp_path)
    assert StoredAnalyses.load(tmp_path).forms.to_pylist() == ["kass", "koer"]

    (tmp_path / ANALYSES_FILE).write_bytes(b"cut")
    with pytest.raises(MorphrayError, match="damaged"):
        StoredAnalyses.load(tmp_path)
