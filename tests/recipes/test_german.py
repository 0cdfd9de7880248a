import lzma
import subprocess
import sys
from pathlib import Path

import pytest

from morphray.models.data.conllu import FEATS, FORM, ID, LEMMA, UPOS, XPOS, read
from morphray.pipeline.analysers.lexicon import build_lexicon, load_rules

RECIPE = Path(__file__).parents[2] / "recipes" / "german" / "prepare.py"
TABLE = """\
schneller\tschnell\tADJ:PRD:KOM
Stunden\tStunde\tSUB:NOM:PLU:FEM
Stunden\tStunden\tSUB:NOM:SIN:NEU:INF
Fluss\tFluss\tSUB:NOM:SIN:MAS
"""
# Stands in for an interpreter with spaCy.
TAGGER = f"""#!{sys.executable}
import json, sys
tags = dict(schneller="ADJD", anderen="ADJA", die="ART", läuft="NN", an="PTKVZ", dazu="PROAV")
json.dump([[tags.get(form, "NN") for form in forms] for forms in json.load(sys.stdin)], sys.stdout)
"""
SOURCES = {
    "ud-gsd/dev": {"d1": ["Hallo hallo INTJ", "! ! PUNCT"]},
    "ud-gsd/test": {"t1": ["Ende Ende NOUN"]},
    "ud-gsd/train-with-feats": {
        "s1": ["hallo hallo INTJ"],
        "s2": [
            "die der DET _ Case=Nom|Gender=Fem|Number=Plur",
            "anderen ander ADJ _ Case=Nom|Degree=Pos|Number=Plur",
            "Stunden Stunden NOUN _ Number=Plur",
            "schneller schneller ADV",
            "läuft laufen VERB",
            "dazu dazu PRON",
            "an an PART",
            "Fluss Fluß NOUN",
            "2. 2 ADJ",
        ],
    },
    "ud-gsd/train-upos-only": {"u1": ["Ende _ NOUN"], "u2": ["Anfang _ NOUN"]},
    "ud-gsd/train-weak-feats": {
        "w1": ["Ende Ende NOUN"],
        "w2": [
            "E E NOUN _ Case=Nom",
            "- - PUNCT",
            "Mail Mail NOUN",
            "- - PUNCT",
            "die der DET",
            "Ein ein NOUN",
            "- - PUNCT",
            "und und CCONJ",
        ],
    },
    "ud-pud/part": {"n1001": ["A A NOUN"], "n1002": ["B B NOUN"], "n2001": ["schneller schnell ADV RB"]},
    "empirist/train": {
        "a-1": ["Im in ADP APPRART", "ja ja ADV PTKMA", "mir mir PRON PPER", "hat haben AUX VAFIN"],
        "b-1": [":) :) SYM EMOASC"],
        "c-1": ["gehts gehen VERB VVPPER"],
    },
}


def conllu(sentences):
    for name, words in sentences.items():
        yield f"# sent_id = {name}\n"
        for number, word in enumerate(words, 1):
            columns = [str(number), *word.split(), *"_" * 6][:9]
            yield "\t".join([*columns, f"SurfaceLemma={columns[LEMMA]}"]) + "\n"
        yield "\n"


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    data = tmp_path_factory.mktemp("german")
    for name, sentences in SOURCES.items():
        path = data / f"{name}.conllu.xz"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(lzma.compress("".join(conllu(sentences)).encode()))
    (data / "table").write_text(TABLE, "utf-8")
    build_lexicon([str(data / "table")], load_rules("de"), data / "lexicon")
    (data / "tagger").write_text(TAGGER, "utf-8")
    (data / "tagger").chmod(0o755)
    options = ["--lexicon", data / "lexicon", "--spacy-python", data / "tagger"]
    subprocess.run([sys.executable, RECIPE, data, data / "out", *options], check=True)
    return lambda name: list(read(str(data / "out" / f"{name}.conllu")))


def test_gsd_follows_the_newer_conventions_and_lacks_scored_sentences(prepared):
    (sentence,) = prepared("gsd-feats")
    assert [" ".join(word[LEMMA : FEATS + 1]) for word in sentence.words] == [
        "der DET ART Case=Nom|Number=Plur",
        "anderer DET ADJA Case=Nom|Number=Plur|PronType=Ind",
        "Stunde NOUN NN Number=Plur",
        "schnell ADJ ADJD Degree=Cmp",
        "laufen VERB _ _",
        "dazu ADV PAV PronType=Dem",
        "an ADP PTKVZ _",
        "Fluss NOUN NN _",
        "2. ADJ _ Degree=Pos|NumType=Ord",
    ]


def test_weak_features_go_and_hyphens_get_their_spacing(prepared):
    (sentence,) = prepared("gsd-weak")
    assert sentence.text() == "E-Mail - die Ein- und"
    assert [word[XPOS] for word in sentence.words] == ["NN", "$(", "NN", "$(", "ART", "TRUNC", "$(", "KON"]
    assert {word[FEATS] for word in sentence.words} == {"_"}


def test_sentences_with_upos_alone_are_taken_once_and_get_no_lemmas(prepared):
    assert [word[1:4] for sentence in prepared("gsd-upos") for word in sentence.words] == [
        ["Anfang", "_", "NOUN"]
    ]


def test_pud_is_halved_by_document(prepared):
    assert [sentence.words[0][FORM] for sentence in prepared("pud-train")] == ["A", "B"]
    assert [sentence.words[0][UPOS : XPOS + 1] for sentence in prepared("pud-heldout")] == [["ADV", "RB"]]


def test_empirist_is_mapped_and_split(prepared):
    rows = [" ".join(row[ID : XPOS + 1]) for sentence in prepared("empirist-train") for row in sentence.rows]
    assert rows == [
        "1-2 Im _ _ _",
        "1 In in ADP APPR",
        "2 dem der DET ART",
        "3 ja ja ADV ADV",
        "4 mir ich PRON PPER",
        "5 hat haben _ VAFIN",
        "1 :) _ SYM XY",
    ]
    assert prepared("empirist-heldout")[0].words[0][LEMMA : XPOS + 1] == ["gehen", "VERB", "VVFIN"]
