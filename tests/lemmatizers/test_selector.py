import pytest
from lemmatizers.invented import SEEN, read, word, words

from morphray.models.lemmatizers.selector import AnalysisSelector

LEXICON = {
    "homonym": [("verb", "V:tud"), ("one", "S:sg:n S:pl:g"), ("two", "S:sg:g"), ("new", "S:pl:n:odd")],
    "tie": [("rare", "S:sg:n"), ("common", "S:sg:n")],
    "common": [("common", "S:sg:n")],
}


@pytest.fixture(scope="module")
def selector(tmp_path_factory):
    sentences = [words("common/NOUN/Case=Nom|Number=Sing")] * 5
    for stem in SEEN[:30]:
        # Only nominatives are ever unambiguous, and a participle is always offered as an adjective too.
        for ending, tag, analyses in [
            ("", "NOUN/Case=Nom|Number=Sing", "S:sg:n"),
            ("a", "NOUN/Case=Gen|Number=Sing", "S:sg:n S:sg:g" if stem < "k" else "S:sg:p S:sg:g"),
            ("de", "NOUN/Case=Gen|Number=Plur", "V:da S:pl:g"),
            ("b", "VERB/VerbForm=Fin", "V:b"),
            ("ne", "ADJ", "A"),
            ("tud", "VERB/VerbForm=Part", "A V:tud"),
        ]:
            LEXICON[stem + ending] = [(f"{stem}:{tags}", tags) for tags in analyses.split()]
            sentences.append([word(f"{stem}{ending}/{tag}")])
    folder = tmp_path_factory.mktemp("fit")
    AnalysisSelector.train(read(sentences, LEXICON)[1]).save(folder)
    return AnalysisSelector.load(folder)


def chosen(selector, text):
    _, readings = read([words(text)], LEXICON)
    lemmas = [*readings.batch.types.analyses.flatten().field("lemma").to_pylist(), None]
    return [lemmas[analysis] for analysis in selector(readings)[readings.words]]


@pytest.mark.parametrize(
    ("spec", "lemma"),
    [
        ("homonym/NOUN/Case=Gen|Number=Sing", "two"),
        ("homonym/NOUN/Case=Gen|Number=Plur", "one"),
        ("homonym/NOUN/Case=Gen|Never=Seen|Number=Sing", "two"),
        ("homonym/VERB/VerbForm=Part", "verb"),
        (f"{SEEN[0]}tud/VERB/VerbForm=Part", f"{SEEN[0]}:V:tud"),
        (f"{SEEN[0]}tud/ADJ", f"{SEEN[0]}:A"),
        ("tie/NOUN/Case=Nom|Number=Sing", "common"),
        ("common/NEVERSEEN", "common"),
    ],
)
def test_the_analysis_agrees_with_the_tag(selector, spec, lemma):
    assert chosen(selector, f"unknown/NOUN {spec}") == [None, lemma]


def test_a_language_needs_no_analyser(tmp_path):
    _, readings = read([words("a/NOUN b/VERB")])
    AnalysisSelector.train(readings).save(tmp_path)
    assert AnalysisSelector.load(tmp_path)(readings).tolist() == [-1, -1]
