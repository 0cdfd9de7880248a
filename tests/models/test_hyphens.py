import pytest
from hypothesis import given
from hypothesis import strategies as st

from morphray.models.data.conllu import FORM, HEAD, ID, LEMMA, ConlluSentence, parse
from morphray.models.data.hyphens import join_hyphens


def sentence(*rows):
    """Each row is id, form, lemma, UPOS, head and relation; `~` after the form means no space."""
    lines = []
    for row in rows:
        number, form, lemma, upos, head, relation = row.split()
        misc = "SpaceAfter=No" if form.endswith("~") else "_"
        lines.append("\t".join([number, form.rstrip("~"), lemma, upos, "_", "_", head, relation, "_", misc]))
    return next(parse(lines, "test"))


def bare(text):
    return sentence(*(f"{i} {form} {form.rstrip('~')} X _ _" for i, form in enumerate(text.split(), 1)))


def test_joins_columns_and_renumbers():
    split = sentence(
        "1 USB~ USB PROPN 3 compound",
        "2 -~ - PUNCT 1 punct",
        "3 Sticks Stick NOUN 4 nsubj",
        "4 liegen liegen VERB 0 root",
        "5-6 im _ _ _ _",
        "5 in in ADP 7 case",
        "6 dem der DET 7 det",
        "7 Büro~ Büro NOUN 4 obl",
        "8 -~ - PUNCT 9 punct",
        "9 Schrank~ Schrank NOUN 7 flat",
        "10 . . PUNCT 9 punct",
    )
    before = str(split)
    assert join_hyphens(split) == sentence(
        "1 USB-Sticks USB-Stick NOUN 2 nsubj",
        "2 liegen liegen VERB 0 root",
        "3-4 im _ _ _ _",
        "3 in in ADP 5 case",
        "4 dem der DET 5 det",
        "5 Büro-Schrank~ Büro-Schrank NOUN 2 obl",
        "6 . . PUNCT 5 punct",
    )
    assert str(split) == before


@pytest.mark.parametrize(
    ("split", "joined"),
    [
        ("Ein~ - und Ausgang", "Ein- und Ausgang"),
        ("Obst~ -~ , Gemüse", "Obst- , Gemüse"),
        ("3~ -~ Sterne~ -~ Hotel", "3-Sterne-Hotel"),
        ("St.~ -~ Anna", "St.-Anna"),
        ("1907~ -~ 1953", "1907-1953"),
        ("1907 - 1953", "1907 - 1953"),
        ("gut - oder", "gut - oder"),
        ("gut~ .~ -~ Wie", "gut . - Wie"),
        ("-~ Anfang Ende~ -", "- Anfang Ende-"),
    ],
)
def test_which_hyphens_join(split, joined):
    assert [word[FORM] for word in join_hyphens(bare(split)).words] == joined.split()


def test_truncated_word_is_its_own_lemma():
    joined = join_hyphens(sentence("1 Tages~ Tag NOUN 0 root", "2 - - PUNCT 1 punct"))
    assert joined == sentence("1 Tages- Tages- NOUN 0 root")


def test_unknown_lemma_stays_unknown():
    joined = join_hyphens(sentence("1 E~ E X _ _", "2 -~ - PUNCT _ _", "3 Mails _ NOUN _ _"))
    assert joined.words[0][LEMMA] == "_"


@given(st.lists(st.sampled_from(["a", "a~", "1~", "-", "-~", ".~"]), min_size=1, max_size=12))
def test_text_and_tree_survive(forms):
    split = sentence(*(f"{i} {form} x X {i - 1} dep" for i, form in enumerate(forms, 1)))
    joined: ConlluSentence = join_hyphens(split)
    assert joined.text() == split.text()
    assert [(int(word[ID]), int(word[HEAD])) for word in joined.words] == [
        (i + 1, i) for i in range(len(joined.words))
    ]
