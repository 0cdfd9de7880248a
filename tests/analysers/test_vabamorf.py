import pytest

from morphray.models.data.batch import Batch
from morphray.pipeline.analysers.vabamorf import Vabamorf


def analyses(form):
    return Vabamorf()(Batch.from_sentences([[form]])).types.analyses[0].as_py()


def test_an_analysis_has_a_marked_lemma_a_tag_and_the_parts_of_the_form():
    parts = {"root": "raud_tee_jaam", "ending": "s", "clitic": "ki"}
    assert analyses("raudteejaamaski") == [{"lemma": "raud_tee_jaam", "tags": "S:sg:in", **parts}]


@pytest.mark.parametrize(
    ("form", "lemma"),
    [
        ("jäi", "jääma"),
        ("ei", "ei"),
        ("õuna-", "õun"),
        ("<p>", "<p>"),
        ("C++", "C++"),
        ("*tere*", "*tere*"),
        ("McDonald's-il", "McDonald's"),
    ],
)
def test_a_lemma_is_the_dictionary_form_with_the_forms_own_punctuation(form, lemma):
    assert lemma in {analysis["lemma"] for analysis in analyses(form)}
