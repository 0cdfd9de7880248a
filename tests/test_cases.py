"""Inputs on which taggers tend to fail, through the shipped models."""

from functools import cache

import pytest
from cases import CASES

from morphray.pipeline import Annotator

annotator = cache(Annotator)


def in_order(wanted, found):
    remaining = iter(found)
    return all(item in remaining for item in wanted)


def parameter(case):
    marks = [pytest.mark.xfail(reason=case["known_failure"])] if "known_failure" in case else []
    return pytest.param(case, id=f"{case['lang']}: {case['kind']}", marks=marks)


@pytest.mark.parametrize("case", [parameter(case) for case in CASES])
def test_case(case):
    text = case["text"] * case.get("repeat", 1)
    sentences = annotator(case["lang"])(text)
    words = [word for sentence in sentences for word in sentence["words"]]
    spans = [
        [text[start:end], start, end] for start, end in dict.fromkeys((w["start"], w["end"]) for w in words)
    ]
    tokens = [token for token, _, _ in spans]

    assert "".join(tokens) == "".join(text.split())
    assert all(word["lemma"] for word in words)
    assert in_order(case.get("tokens", []), tokens)
    assert in_order(case.get("spans", []), spans)
    assert in_order(case.get("lemmas", []), [[word["form"], word["lemma"]] for word in words])
    if "words" in case:
        assert len(words) == case["words"]
    if "sentences" in case:
        assert len(sentences) == case["sentences"]
    if "last_sentence_starts" in case:
        assert sentences[-1]["words"][0]["form"] == case["last_sentence_starts"]


def test_an_estonian_word_has_every_field():
    word = annotator("et")("Ootasime raudteejaamaski.")[0]["words"][1]
    assert 0.5 < word.pop("confidence") <= 1
    assert word == {
        "form": "raudteejaamaski",
        "start": 9,
        "end": 24,
        "lemma": "raudteejaam",
        "upos": "NOUN",
        "xpos": "S",
        "feats": "Case=Ine|Number=Sing",
        "lemma_marked": "raud_tee_jaam",
        "vabamorf": {"root": "raud_tee_jaam", "ending": "s", "clitic": "ki", "pos": "S", "form": "sg in"},
    }
