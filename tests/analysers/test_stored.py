import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphray.models import store
from morphray.models.base.errors import MorphrayError
from morphray.models.config import ANALYSES_FILE
from morphray.models.data.batch import Batch
from morphray.pipeline.analysers.stored import StoredAnalyses
from morphray.pipeline.analysers.vabamorf import Vabamorf
from morphray.pipeline.analysers.vabamorf_web import WebVabamorf
from morphray.pipeline.languages import load_language
from morphray.pipeline.training.unlabelled import count_forms


def test_the_shipped_analyses_are_those_that_vabamorf_gives():
    stored = StoredAnalyses.load(store.locate("et"))
    batch = Batch.from_sentences([[*stored.forms.to_pylist()[::100], "kassikäpajäljekesteta"]])
    assert len(batch.forms) > 1000
    assert WebVabamorf(stored)(batch).types.analyses == WebVabamorf()(batch).types.analyses


@given(st.dictionaries(st.text("abÄ", min_size=1, max_size=6), st.text("abÄ_\t", max_size=20)))
def test_any_analyses_come_back_as_they_were(packed):
    packed |= {form * 2: f"{form}_{form}\t{analyses}" for form, analyses in packed.items()}
    assert StoredAnalyses.of(packed.items()).of_forms(["other", *packed]) == packed


def test_only_words_of_letters_are_stored_that_recur_or_are_in_the_dictionary(tmp_path):
    (tmp_path / "a.txt").write_text(
        "koer kass ko\u00ader koer kass hiir Zyxwv Qwrtz Qwrtz mari@example.org 55 mari@example.org 55"
    )
    counts = count_forms([str(tmp_path / "a.txt")], load_language("et"), 9)
    assert Vabamorf().stored(counts, 1).forms.to_pylist() == ["koer"]
    Vabamorf().stored(counts, 9).save(tmp_path)
    assert StoredAnalyses.load(tmp_path).forms.to_pylist() == ["Qwrtz", "hiir", "kass", "koer"]

    (tmp_path / ANALYSES_FILE).write_bytes(b"cut")
    with pytest.raises(MorphrayError, match="damaged"):
        StoredAnalyses.load(tmp_path)
