import pytest

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.languages import language_codes, load_language


def test_an_unknown_language_names_the_known_ones():
    with pytest.raises(MorphrayError, match="de, et, nl"):
        load_language("../de")


@pytest.mark.parametrize("code", language_codes())
def test_common_words_are_in_lower_case_and_in_no_other_language(code):
    words = load_language(code).common_words
    assert len(words) >= 60
    assert all(word.islower() for word in words)
    assert not any(words & load_language(other).common_words for other in language_codes() if other != code)
