import pytest
from cases import with_analyses

from morphray.models.data.batch import Analysis, Batch
from morphray.models.taggers.default.features import FeatureVocabulary


def names(vocabulary, batch, form):
    known = [(name, string) for name, strings in vocabulary.known.items() for string in strings]
    bags = vocabulary.bags(batch.types)
    return [known[i] for i in bags.take(bags.of_types[batch.forms.to_pylist().index(form)])[0]]


def test_a_type_has_each_of_its_features_once():
    analyses = [Analysis("raud_tee", "S:sg:n", "raud_tee"), Analysis("raud_tee", "S:sg:g", "raud_tee")]
    batch = with_analyses(Batch.from_sentences([["Raudtee"] * 2]), [analyses])
    found = names(FeatureVocabulary.of(batch, 100), batch, "Raudtee")
    assert len(found) == len(set(found))
    assert {("word", "raudtee"), ("suffix3", "tee"), ("prefix2", "ra"), ("shape", "Aa")} < set(found)
    assert {string for name, string in found if name == "lemma"} == {"raud_tee", "tee"}
    assert {string for name, string in found if name == "category"} == {"S", "sg", "n", "g"}


@pytest.mark.parametrize(
    ("form", "shape"),
    [("õun", "a"), ("Ü", "A"), ("EL-i", "AA-a"), ("19.", "00."), ("iPhone", "aAa"), ("😀🎉", "☺")],
)
def test_shapes(form, shape):
    assert FeatureVocabulary.of(Batch.from_sentences([[form, form]]), 100).known["shape"] == [shape]


def test_the_limit_keeps_the_most_frequent_features():
    batch = Batch.from_sentences([["ja"] * 5 + ["kui"] * 3 + ["harv"]])
    assert FeatureVocabulary.of(batch, 1000).known["word"] == ["ja", "kui"]
    limited = FeatureVocabulary.of(batch, 15)
    assert limited.known["word"] == ["ja"]
    assert len(limited) <= 15
