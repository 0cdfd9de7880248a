import pytest

from morphray.models.data.batch import Batch
from morphray.pipeline.analysers.hints import TypeAnalyser

SENTENCES = [["Ma", "ei", "tee", "."], ["See", "on", "pikk", "tee", "."], ["New", "Yorgis"]]


def analysed(sentences):
    return TypeAnalyser("vabamorf-disambiguated", None)(Batch.from_sentences(sentences))


def tags(sentences):
    batch = analysed(sentences)
    assert batch.forms.take(batch.words).to_pylist() == [form for words in sentences for form in words]
    return [
        [analysis["tags"] for analysis in own] for own in batch.types.analyses.take(batch.words).to_pylist()
    ]


def test_one_form_is_a_type_for_each_set_of_analyses():
    found = tags(SENTENCES)
    assert (found[2], found[7]) == (["V:o"], ["S:sg:n"])
    forms = analysed(SENTENCES * 2).forms.to_pylist()
    assert (forms.count("tee"), forms.count(".")) == (2, 1)


@pytest.mark.parametrize("step", [1, -1])
def test_a_sentence_s_analyses_do_not_depend_on_other_sentences(step):
    assert tags(SENTENCES[::step]) == [own for sentence in SENTENCES[::step] for own in tags([sentence])]


def test_a_sentence_beyond_vabamorf_s_limit_is_analysed_in_windows():
    found = tags([["ja", "koerad"] * 80_000])
    assert found == [["J"], ["S:pl:n"]] * 80_000


def test_odd_forms_cost_their_neighbours_nothing():
    found = tags([["koerad", "x" * 100_000, "<s>", "10 000", "😀", "hauguvad"]])
    assert (found[0], found[1], found[-1]) == (["S:pl:n"], [], ["V:vad"])


def test_no_sentences_are_no_types():
    assert tags([]) == []
