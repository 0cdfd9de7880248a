"""STTS tags from spaCy's German model, in GSD's variant. They are model-labelled."""

import hashlib
import json
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from morphray.models.base.files import write_atomically
from morphray.models.data.conllu import FEATS, FORM, UPOS, XPOS, ConlluSentence
from morphray.models.data.hyphens import join_hyphens
from morphray.models.data.tags import parse_feats

_RENAMED = {"PROAV": "PAV", "NNE": "NE", "APPRART": "APPR", "PIDAT": "PIAT"}
_OF_PARTS = {"ADJ": "ADJD", "NOUN": "NN", "NUM": "CARD", "PROPN": "NE", "PUNCT": "$("}
_PRONOMINAL = "ART PDAT PDS PIAT PIS PPOSAT PPOSS PRELAT PRELS PWAT PWS"
_VERBAL = "VAFIN VAIMP VAINF VAPP VMFIN VMINF VMPP"
_VERB_FORMS = {"Fin": ("FIN", "IMP"), "Inf": ("INF", "IZU"), "Part": ("PP",)}
_ALLOWED = {
    upos: set(tags.split())
    for upos, tags in {
        "ADJ": "ADJA ADJD VVPP PIAT TRUNC",
        "ADP": "APPR APPO APZR KOKOM KOUI PTKVZ",
        "ADV": "ADV PAV PTKA PTKANT PTKVZ PWAV KOKOM APZR",
        "AUX": _VERBAL,
        "CCONJ": "KON KOKOM",
        "DET": f"{_PRONOMINAL} ADJA",
        "INTJ": "ITJ PTKANT",
        "NOUN": "NN NE TRUNC FM",
        "NUM": "CARD",
        "PART": "PTKNEG PTKZU",
        "PRON": f"{_PRONOMINAL} PPER PRF",
        "PROPN": "NE NN FM ADJA CARD TRUNC ART APPR KON",
        "SCONJ": "KOUS KOKOM KON",
        "SYM": "XY NN",
        "VERB": f"{_VERBAL} VVFIN VVIMP VVINF VVIZU VVPP",
        "X": "XY FM NE NN",
    }.items()
}


@dataclass(frozen=True)
class Spacy:
    python: Path
    """An interpreter that has spaCy and de_core_news_lg."""
    cache: Path

    def label(self, sentences: Sequence[ConlluSentence]) -> None:
        """Overwrite XPOS. spaCy is shown hyphenated words whole, as it was in training."""
        joined = [[word[FORM] for word in join_hyphens(sentence).words] for sentence in sentences]
        for sentence, forms, tags in zip(sentences, joined, self._tags(joined), strict=True):
            words = iter(sentence.words)
            for form, tag in zip(forms, tags, strict=True):
                parts = list(_parts(form, words))
                for part in parts:
                    part[XPOS] = _OF_PARTS.get(part[UPOS], "_")
                truncated = len(parts) > 1 and form.endswith("-")
                parts[-2 if truncated else -1][XPOS] = "TRUNC" if truncated else _RENAMED.get(tag, tag)

    def _tags(self, sentences: list[list[str]]) -> list[list[str]]:
        request = json.dumps(sentences).encode()
        saved = self.cache / f"{hashlib.sha256(request).hexdigest()[:16]}.json"
        if not saved.exists():
            script = Path(__file__).with_name("spacy_tags.py")
            answer = subprocess.run([self.python, script], input=request, stdout=subprocess.PIPE, check=True)
            write_atomically(saved, answer.stdout)
        tags: list[list[str]] = json.loads(saved.read_bytes())
        return tags


def reconcile(word: list[str]) -> None:
    """Correct XPOS where the gold columns decide it, and make it unknown where they contradict it."""
    upos, xpos, form = word[UPOS], word[XPOS], word[FORM]
    verb_form = parse_feats(word[FEATS]).get("VerbForm")
    if upos == "PUNCT":
        xpos = punctuation_tag(form)
    elif form.lower() == "als" and xpos == "APPR":
        xpos = "KOKOM"
    elif xpos not in _ALLOWED[upos]:
        xpos = _decided(upos, xpos, form)
    elif upos in ("AUX", "VERB") and verb_form and not xpos.endswith(_VERB_FORMS[verb_form]):
        xpos = "_"
    word[XPOS] = xpos


def punctuation_tag(form: str) -> str:
    return "$," if form == "," else "$." if form in (".", "!", "?", ":", ";") else "$("


def _decided(upos: str, xpos: str, form: str) -> str:
    if upos == "NUM" and form[0].isdigit():
        return "CARD"
    if upos == "NOUN" and form[0].isupper():
        return "NN"
    if upos == "CCONJ":
        return "KON"
    if upos == "ADV" and xpos in ("PIS", "PIAT"):
        return "ADV"
    return "_"


def _parts(form: str, words: Iterator[list[str]]) -> Iterator[list[str]]:
    """Take the words that were joined into this form."""
    while form:
        word = next(words)
        form = form.removeprefix(word[FORM])
        yield word
