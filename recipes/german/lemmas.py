"""Mending the lemmas that a program gave to GSD's older releases, and listing verbs for `--wordlist`.

python recipes/german/lemmas.py lexicon.marisa morphy.tsv TEXT... > verbs.txt
"""

import re
from collections import Counter
from pathlib import Path

import typer

from morphray.models.base.files import open_text
from morphray.models.data.batch import Analysis
from morphray.models.data.conllu import FEATS, FORM, LEMMA, UPOS, XPOS
from morphray.pipeline.analysers.lexicon import LexiconAnalyser

# An uninflected participle has its verb as lemma in GSD, even as an adjective.
_CLASSES = {
    "ADJ": ("ADJ", "ADV", "PA1", "PA2", "VER:PA2"),
    "AUX": ("VER",),
    "NOUN": ("SUB",),
    "VERB": ("VER",),
}
_NOMINATIVE = re.compile(r"SUB:NOM:SIN:(MAS|FEM|NEU)(?!:ADJ|:lower|:upper)")
_PARTICIPLES = {"gehört": "hören", "geleitet": "leiten", "gelobt": "loben", "gestanden": "stehen"}
"""The program gave these to `gehören`, `geleiten` and so on, whose participles are far rarer."""


def mend_lemma(word: list[str], lexicon: LexiconAnalyser) -> None:
    """Replace a doubtful lemma by the lexicon's only one for the word's class, or else make it unknown."""
    if word[UPOS] not in _CLASSES or word[LEMMA] == "_" or (word[UPOS], word[XPOS]) == ("VERB", "ADJA"):
        return
    if word[XPOS] == "VVPP" and word[FORM].lower() in _PARTICIPLES:
        word[LEMMA] = _PARTICIPLES[word[FORM].lower()]
    analyses = lexicon.analyse(word[FORM])
    fitting = [a for a in analyses if any(tag.startswith(_CLASSES[word[UPOS]]) for tag in a.tags.split())]
    lemmas = {analysis.lemma for analysis in fitting}
    if word[LEMMA] in lemmas:
        _mend_plural(word, fitting)
    elif lemmas and _is_doubtful(word, analyses):
        sure = len(lemmas) == 1 and not fitting[0].tags.endswith(":ending")
        word[LEMMA] = fitting[0].lemma if sure else "_"


def _is_doubtful(word: list[str], analyses: list[Analysis]) -> bool:
    """The program copied words that it did not know, ignored their class, and wrote the old spelling."""
    if word[LEMMA] == word[FORM] and any(_NOMINATIVE.search(analysis.tags) for analysis in analyses):
        return word[UPOS] != "NOUN"
    suspects = {word[FORM].casefold(), *(analysis.lemma.casefold() for analysis in analyses)}
    return word[UPOS] == "VERB" or word[LEMMA].casefold() in suspects


def _mend_plural(word: list[str], fitting: list[Analysis]) -> None:
    """The program took plurals such as `Stunden` for infinitives used as nouns."""
    own = [tag for analysis in fitting if analysis.lemma == word[LEMMA] for tag in analysis.tags.split()]
    others = [a.lemma for a in fitting if a.lemma != word[LEMMA] and ":PLU" in a.tags]
    if word[UPOS] != "NOUN" or not others or not all(":INF" in tag for tag in own):
        return
    if "Number=Plur" in word[FEATS]:
        word[LEMMA] = others[0]
    elif "Gender=Neut" not in word[FEATS]:
        word[LEMMA] = "_"


def list_verbs(lexicon: Path, texts: list[str]) -> None:
    """Print the verbs that the files have twice, whether listed or made of a particle and a listed verb."""
    counts = Counter[str]()
    for url in texts:
        with open_text(url) as lines:
            for line in lines:
                counts.update(re.findall(r"\b[a-zäöüß]{3,}n\b", line))
    analyser, verbs = LexiconAnalyser(lexicon), Counter[str]()
    for form, count in counts.items():
        verbs.update(
            {a.lemma: count for a in analyser.analyse(form) if re.search("VER:(INF|EIZ|PA2)", a.tags)}
        )
    # Since 1996, `da sein` and its like are written apart.
    print(*sorted(verb for verb, n in verbs.items() if n > 1 and not re.fullmatch(".+sein", verb)), sep="\n")


if __name__ == "__main__":
    typer.run(list_verbs)
