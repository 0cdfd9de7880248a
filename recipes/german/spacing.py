"""Spacing around hyphens, for files that have none."""

from morphray.models.data.conllu import FORM, MISC, UPOS, ConlluSentence

_PARTS = {"NOUN", "PROPN", "ADJ", "NUM", "X"}
_COORDINATORS = {"und", "oder", "bzw", "bzw.", "sowie", "bis", "als", "u.", "&", ",", "/"}


def glue_hyphens(sentence: ConlluSentence) -> None:
    """Mark hyphens that are inside or at the end of a word, and not dashes, with `SpaceAfter=No`."""
    words = sentence.words
    for before, hyphen, after in zip(words, words[1:], words[2:], strict=False):
        if hyphen[FORM] != "-" or not before[FORM][-1].isalnum():
            continue
        if after[FORM] in _COORDINATORS:
            if before[UPOS] not in ("VERB", "AUX", "PRON"):
                _glue(before)
        elif after[FORM][0].isalnum() and after[UPOS] in _PARTS and _may_modify(before, after):
            _glue(before)
            _glue(hyphen)


def _may_modify(before: list[str], after: list[str]) -> bool:
    if after[UPOS] == "ADJ" and before[UPOS] == "NOUN":
        return after[FORM].islower()
    return before[UPOS] in _PARTS or before[FORM][0].isupper()


def _glue(word: list[str]) -> None:
    if "SpaceAfter=No" not in word[MISC]:
        word[MISC] = "SpaceAfter=No" if word[MISC] == "_" else f"{word[MISC]}|SpaceAfter=No"
