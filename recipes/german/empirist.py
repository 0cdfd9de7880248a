"""EmpiriST's chat and web text, from STTS-IBK and its own lemmas to GSD's conventions."""

import re

from conventions import determiner_lemma
from stts import punctuation_tag

from morphray.models.data.conllu import FORM, LEMMA, MISC, XPOS, ConlluSentence
from morphray.pipeline.analysers.lexicon import LexiconAnalyser


def _inverted(groups: dict[str, str]) -> dict[str, str]:
    return {member: name for name, members in groups.items() for member in members.split()}


_XPOS = _inverted(
    {
        "ADV": "PTKIFG PTKMA PTKMWL ADVART",
        "APPR": "APPRART",
        "ITJ": "ONO",
        "KOUS": "KOUSPPER",
        "NE": "ADR",
        "PPER": "PPERPPER",
        "VAFIN": "VAPPER",
        "VMFIN": "VMPPER",
        "VVFIN": "VVPPER",
        "XY": "EMOASC EMOIMG HST URL EML",
        "_": "AKW DM",
    }
)
_UPOS = _inverted(
    {
        "ADJ": "ADJA ADJD",
        "ADP": "APPO APPR KOUI",
        "ADV": "ADV PAV PWAV",
        "AUX": "VMFIN VMINF",
        "CCONJ": "KON",
        "DET": "ART PPOSAT",
        "INTJ": "ITJ",
        "NOUN": "NN",
        "NUM": "CARD",
        "PART": "PTKNEG PTKZU",
        "PRON": "PDS PPER PRELS PRF PWS",
        "PROPN": "NE",
        "PUNCT": "$( $, $.",
        "SCONJ": "KOUS",
        "SYM": "EMOASC EMOIMG",
        "VERB": "VVFIN VVIMP VVINF VVIZU VVPP",
        "X": "FM XY",
    }
)
_PERSONAL = _inverted(
    {
        "ich": "ich mir mich",
        "du": "du dir dich",
        "er": "er ihn",
        "es": "es",
        "wir": "wir uns",
        "ihr": "euch",
        "sich": "sich",
    }
)
_CONTRACTIONS = {
    form: (preposition, article)
    for article, forms in {
        "dem": {"am": "an", "beim": "bei", "im": "in", "vom": "von", "zum": "zu"},
        "der": {"zur": "zu"},
        "das": {"ans": "an", "aufs": "auf", "durchs": "durch", "fürs": "für", "ins": "in", "ums": "um"},
    }.items()
    for form, preposition in forms.items()
}


def convert(sentence: ConlluSentence, lexicon: LexiconAnalyser) -> ConlluSentence:
    rows: list[list[str]] = []
    number = 1
    for word in sentence.words:
        form = word[FORM]
        if word[XPOS] == "APPRART" and form.lower() in _CONTRACTIONS:
            preposition, article = _CONTRACTIONS[form.lower()]
            written = preposition.capitalize() if form[0].isupper() else preposition
            rows.append([f"{number}-{number + 1}", form, *"_" * 8])
            words = [[written, preposition, "ADP", "APPR"], [article, "der", "DET", "ART"]]
        else:
            words = [[form, *_labels(word, lexicon)]]
        for columns in words:
            joined = [item for item in word[MISC].split("|") if item.startswith("ParticleVerb=")]
            rows.append([str(number), *columns, *"_" * 4, joined[0] if joined and columns[1] != "_" else "_"])
            number += 1
    return ConlluSentence(sentence.comments, rows)


def _labels(word: list[str], lexicon: LexiconAnalyser) -> tuple[str, str, str]:
    """Lemma, UPOS and XPOS."""
    form, xpos = word[FORM], _XPOS.get(word[XPOS], word[XPOS])
    upos = _UPOS.get(word[XPOS]) or _UPOS.get(xpos, "_")
    if upos == "PUNCT":
        return form, upos, punctuation_tag(form)
    if xpos.startswith(("P", "ADJA")) and (lemma := determiner_lemma(form)):
        return lemma, "DET", xpos
    if xpos in ("PPER", "PRF"):
        return _PERSONAL.get(form.lower(), "_"), upos, xpos
    if xpos == "PIS" and form.lower() in ("man", "nichts", "etwas", "jemand", "niemand"):
        return form.lower(), "PRON", xpos
    return word[LEMMA] if _lemma_agrees(word, xpos, lexicon) else "_", upos, xpos


def _lemma_agrees(word: list[str], xpos: str, lexicon: LexiconAnalyser) -> bool:
    form, lemma = word[FORM].lower(), word[LEMMA]
    if f"SurfaceLemma={lemma}" not in word[MISC].split("|"):  # GSD does not correct the spelling
        return False
    if xpos == "ADJA":  # `erster` for `erste`, where GSD has `erst`
        return not (lemma.endswith("er") and re.fullmatch(f"{re.escape(lemma[:-2])}e[mnrs]?", form))
    if xpos == "ADJD":  # GSD gives most participles their verb
        return not any("VER:PA2" in analysis.tags for analysis in lexicon.analyse(form))
    if xpos == "NN":
        return not lemma[0].islower()
    if xpos in ("PDS", "PRELS", "PWS"):
        return lemma in ("der", form)
    return xpos not in ("_", "XY", "PIAT", "PIS", "PTKA", "TRUNC")
