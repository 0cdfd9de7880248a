import pytest

from morphray.models.lemmatizers.marks import strip_marks


@pytest.mark.parametrize(
    ("lemma", "plain"),
    [
        ("raud_tee_jaam", "raudteejaam"),
        ("üles_sulata=tud", "ülessulatatud"),
        ("maja+de_rida", "majaderida"),
        ("27_aastane", "27aastane"),
        ("4+2+4-süsteem", "4+2+4-süsteem"),
    ],
)
def test_marks_between_parts_go(lemma, plain):
    assert strip_marks(lemma, "_=+") == plain


@pytest.mark.parametrize(
    "lemma",
    [
        "_",
        "__",
        "++",
        "C++",
        "a=b",
        "2+2",
        "__init__",
        "@mari_maasikas",
        "http://a.ee/x_yz?q=ab",
        "a_bc@d.ee",
    ],
)
def test_symbols_and_addresses_keep_their_characters(lemma):
    assert strip_marks(lemma, "_=+") == lemma


def test_only_the_given_characters_are_marks():
    assert strip_marks("af_lo=pen", "_") == "aflo=pen"
    assert strip_marks("af_lopen", "") == "af_lopen"
