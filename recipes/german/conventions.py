"""The classes, lemmas and features that GSD 2.16 gives to words which other treebanks treat differently."""

import re

from morphray.models.data.conllu import FEATS, FORM, LEMMA, UPOS, XPOS, ConlluSentence
from morphray.models.data.tags import format_feats, parse_feats
from morphray.pipeline.analysers.lexicon import LexiconAnalyser

_AGREEMENT = ("Case", "Gender", "Number")
_ENDING = "(e[mnrs]?)?"
_DETERMINERS = [
    (re.compile(forms), lemma, parse_feats(feats))
    for forms, lemma, feats in [
        (f"all{_ENDING}", "alle", "PronType=Tot"),
        ("ande?re[mnrs]?", "anderer", "PronType=Ind"),
        ("beide[mnrs]?", "beide", "NumType=Card|PronType=Tot"),
        ("(der|die|das|den|dem|des)selben?", "derselbe", "PronType=Dem"),
        ("(der|die|das|den|dem|des)jenigen?", "derjenige", "PronType=Dem"),
        (f"dies{_ENDING}", "dieser", "PronType=Dem"),
        ("einige[mnrs]?", "einige", "PronType=Ind"),
        ("etliche[mnrs]?", "etliche", "PronType=Ind"),
        ("jede[mnrs]?", "jeder", "PronType=Tot"),
        ("jene[mnrs]?", "jener", "PronType=Dem"),
        (f"kein{_ENDING}", "kein", "PronType=Neg"),
        (f"manch{_ENDING}", "mancher", "PronType=Ind"),
        ("mehr(ere[nr]?)?", "mehr", "Degree=Cmp|PronType=Ind"),
        ("meisten?", "meist", "Degree=Sup|PronType=Ind"),
        ("selbe[mnrs]?", "selber", "PronType=Emp"),
        (f"solch{_ENDING}", "solcher", "PronType=Dem"),
        (f"viel{_ENDING}", "viel", "PronType=Ind"),
        (f"welch{_ENDING}", "welcher", "PronType=Int,Rel"),
        (f"wenig{_ENDING}", "wenig", "PronType=Ind"),
    ]
]
_ORDINAL = re.compile(
    r"\d+\.|(erst|zweit|dritt|viert|fünft|sechst|sieb(en)?t|acht|neunt|\w*zehnt|elft|zwölft|\w+zigst)e[mnrs]?"
)
_DEMONSTRATIVE_ADVERB = re.compile("da(r(an|auf|aus|in|über|um|unter)|durch|für|gegen|her|mit|von|vor|zu)")
_PREPOSITIONS = {"ab", "an", "auf", "aus", "bei", "durch", "mit", "nach", "statt", "über", "um", "vor", "zu"}
# GSD keeps adjectives as adverbs where they comment on a whole clause.
_MODAL_ADVERBS = {"bestimmt", "eigentlich", "einfach", "natürlich", "offenbar", "tatsächlich", "wirklich"}


def determiner_lemma(form: str) -> str | None:
    return next((lemma for forms, lemma, _ in _DETERMINERS if forms.fullmatch(form.lower())), None)


def convert(sentence: ConlluSentence, lexicon: LexiconAnalyser) -> None:
    """XPOS must hold STTS tags, which tell the uses of a word apart."""
    initial = True
    for word in sentence.words:
        feats = parse_feats(word[FEATS])
        _reclassify(word)
        if word[UPOS] == "ADV" and word[XPOS] == "ADJD":
            feats = _adverbial_adjective(word, lexicon)
        elif word[UPOS] in ("ADJ", "DET", "PRON"):
            feats = _determiner(word, feats) or _pronoun(word, feats, initial)
        if word[UPOS] == "ADJ" and word[XPOS] != "ADJD":
            feats = _ordinal(word, feats | _compared(word, lexicon))
        elif word[UPOS] == "ADV":
            feats = _adverb_feats(word)
        elif word[UPOS] in ("ADP", "CCONJ", "SCONJ"):
            feats = {}
        word[FEATS] = format_feats(feats)
        initial = word[UPOS] == "PUNCT" and word[FORM] != ","


def _reclassify(word: list[str]) -> None:
    form, upos, xpos = word[FORM].lower(), word[UPOS], word[XPOS]
    if xpos == "PTKVZ" and upos in ("ADJ", "ADP", "ADV", "PART"):
        word[UPOS], word[LEMMA] = "ADP" if form in _PREPOSITIONS else "ADV", form
    elif (xpos in ("PAV", "PWAV") and upos == "PRON") or (xpos == "PTKA" and form == "zu"):
        word[UPOS] = "ADV"
    elif (xpos == "KOUI" and upos == "SCONJ") or (form, upos, xpos) == ("als", "CCONJ", "APPR"):
        word[UPOS] = "ADP"
    elif (form, upos) == ("wie", "ADP"):
        word[UPOS], word[XPOS] = "CCONJ", "KOKOM"
    elif (upos, xpos) == ("ADV", "KON"):
        word[UPOS] = "CCONJ"
    elif (upos, xpos) == ("PRON", "PPOSAT"):
        word[UPOS] = "DET"
    elif form in ("deren", "dessen") and upos in ("ADJ", "DET"):
        word[UPOS], word[LEMMA] = "PRON", "der"
    elif (form, upos) == ("paar", "PRON"):
        word[UPOS] = "ADJ"


def _adverbial_adjective(word: list[str], lexicon: LexiconAnalyser) -> dict[str, str]:
    form = word[FORM].lower()
    if form in _MODAL_ADVERBS:
        word[XPOS] = "ADV"
        return {}
    word[UPOS] = "ADJ"
    readings = [(tag, analysis.lemma) for analysis in lexicon.analyse(form) for tag in analysis.tags.split()]
    for start, degree in [("ADJ:PRD:GRU", "Pos"), ("ADJ:PRD:KOM", "Cmp"), ("ADJ:PRD:SUP", "Sup")]:
        if lemmas := [lemma for tag, lemma in readings if tag.startswith(start)]:
            word[LEMMA] = lemmas[0]
            return {"Degree": degree}
    return {"Degree": "Pos"}


def _compared(word: list[str], lexicon: LexiconAnalyser) -> dict[str, str]:
    """The older releases miss the degree of irregular forms such as `nächsten`."""
    tags = " ".join(
        analysis.tags for analysis in lexicon.analyse(word[FORM]) if analysis.lemma == word[LEMMA]
    )
    if ":GRU" in tags:
        return {}
    return {"Degree": "Sup"} if ":SUP" in tags else {"Degree": "Cmp"} if ":KOM" in tags else {}


def _determiner(word: list[str], feats: dict[str, str]) -> dict[str, str] | None:
    if word[UPOS] == "ADJ" and word[XPOS] in ("ADJD", "ADV"):
        return None
    for forms, lemma, lexical in _DETERMINERS:
        if forms.fullmatch(word[FORM].lower()):
            word[UPOS], word[LEMMA] = "DET", lemma
            return {name: feats[name] for name in _AGREEMENT if name in feats} | lexical
    return None


def _pronoun(word: list[str], feats: dict[str, str], initial: bool) -> dict[str, str]:
    lemma = word[LEMMA]
    if lemma == "der" and feats.get("Number") == "Plur":
        feats.pop("Gender", None)
    if word[UPOS] != "PRON":
        return feats
    if lemma == "der":
        return {name: feats[name] for name in _AGREEMENT if name in feats} | {"PronType": "Dem,Rel"}
    if lemma in ("etwas", "nichts"):
        return {"Gender": "Neut", "Number": "Sing"} | feats
    if lemma == "sich":
        feats.pop("Number", None)
    elif lemma == "Sie" and initial:
        word[LEMMA] = "sie"
    elif lemma == "Sie":
        case = {"Case": feats["Case"]} if "Case" in feats else {}
        return case | {"Person": "2", "Polite": "Form", "PronType": "Prs"}
    elif word[FORM].lower() == "ihr":
        word[LEMMA] = {"2": "ihr", "3": "sie"}.get(feats.get("Person", ""), "_")
    return feats


def _ordinal(word: list[str], feats: dict[str, str]) -> dict[str, str]:
    match = _ORDINAL.fullmatch(word[FORM].lower())
    if not match:
        return feats
    word[LEMMA] = match[1] or word[FORM]
    return feats | {"Degree": "Pos", "NumType": "Ord"}


def _adverb_feats(word: list[str]) -> dict[str, str]:
    form = word[FORM].lower()
    if _DEMONSTRATIVE_ADVERB.fullmatch(form):
        return {"PronType": "Dem"}
    if word[XPOS] == "PWAV":
        return {"PronType": "Int"}
    return {"PronType": "Ind"} if form in ("etwas", "genug") else {}
