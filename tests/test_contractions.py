"""German words that the user has cut, and in which `im` or `zum` is whole."""

import pytest

from morphray.models import store
from morphray.models.data.batch import Batch
from morphray.pipeline import Annotator
from morphray.pipeline.stages import annotate_words

SENTENCES = ["Im Winter fährt sie zur Schule .", "Wir gehen ins Kino", "Er war IM", "beim Essen"]


@pytest.fixture(scope="module")
def annotator():
    return Annotator("de")


def given(annotator, *sentences):
    return [
        word for sentence in annotator.words([s.split() for s in sentences]) for word in sentence["words"]
    ]


@pytest.mark.parametrize(
    ("sentence", "place", "lemma", "feats"),
    [
        ("Im Winter schneit es .", 0, "in", "Case=Dat|Gender=Masc|Number=Sing"),
        ("Sie fährt zur Schule .", 2, "zu", "Case=Dat|Gender=Fem|Number=Sing"),
        ("Wir gehen ins Kino .", 2, "in", "Case=Acc|Gender=Neut|Number=Sing"),
        ("Danke fu\u0308rs Lesen !", 1, "für", "Case=Acc|Gender=Neut|Number=Sing"),
    ],
)
def test_a_contraction_comes_back_whole(annotator, sentence, place, lemma, feats):
    words = given(annotator, sentence)
    assert [word["form"] for word in words] == sentence.split()
    found = [words[place][field] for field in ("lemma", "lemma_marked", "upos", "xpos", "feats")]
    assert found == [lemma, lemma, "ADP", "APPRART", feats]


def test_the_other_words_are_tagged_as_if_it_were_split(annotator):
    def others(sentences, left_out):
        words = given(annotator, *sentences)
        return [(w["form"], w["lemma"], w["xpos"], w["feats"]) for w in words if w["form"] not in left_out]

    split = ["In dem Winter fährt sie zu der Schule .", "Wir gehen in das Kino", "Er war IM", "bei dem Essen"]
    parts = {"In", "in", "zu", "bei", "dem", "der", "das"}
    assert others(SENTENCES, {"Im", "zur", "ins", "beim"}) == others(split, parts)


def test_capitals_are_an_acronym_unless_a_word_follows(annotator):
    assert given(annotator, "NEU IM KINO")[1]["xpos"] == "APPRART"
    assert given(annotator, "Er war IM", "Das stimmt")[2]["xpos"] != "APPRART"


def test_scoring_sees_what_users_get(annotator):
    found = annotate_words(store.locate("de"), Batch.from_sentences(s.split() for s in SENTENCES))
    words = given(annotator, *SENTENCES)
    tags = [found.tagging.tags[tag] for tag in found.tagging.words]
    assert tags == [(word["upos"], word["xpos"], word["feats"]) for word in words]
    assert found.lemmas.plain.take(found.lemmas.words).to_pylist() == [word["lemma"] for word in words]
