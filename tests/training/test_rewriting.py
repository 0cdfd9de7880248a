import re

from morphray.pipeline.training.unlabelled import TextRewrite, rewritten


def test_whole_words_are_replaced_and_the_signs_filled_in():
    rules = [
        TextRewrite(match="kaks", to=["+#"], share=1),
        TextRewrite(match=r"\.", to=["& www.*.ee"], share=1),
    ]
    found = rewritten(["Kaksik", "ja", "kaks", "õde", "."], rules)
    assert re.fullmatch(r"Kaksik ja [1-9]\d õde \. www\.(kaksik|ja|kaks)\.ee", " ".join(found))
    assert len(found) == 6


def test_a_word_s_own_signs_stay_as_they_are():
    assert rewritten(["#a+b*"], [TextRewrite(match=".*", to=["( & )"], share=1)]) == ["(", "#a+b*", ")"]


def test_a_share_of_the_sentences_changes_and_always_the_same_one():
    rules = [TextRewrite(match="kaks", to=["###"], share=0.25)]
    sentences = [["kaks", str(i)] for i in range(1000)]
    found = [rewritten(sentence, rules) for sentence in sentences]
    assert 200 < sum(words[0].isdigit() for words in found) < 300
    assert found[::-1] == [rewritten(sentence, rules) for sentence in sentences[::-1]]


def test_no_sentence_is_left_empty():
    assert rewritten(["."], [TextRewrite(match=r"\.", to=[""], share=1)]) == ["."]
