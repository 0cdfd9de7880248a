import datetime
from xml.etree import ElementTree

import pytest
from results.folders import GERMAN, document, rows, word

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.output.export.vertical import to_vertical


def lines(documents, columns="ud"):
    return to_vertical(documents, columns)[0].as_py().split("\n")[:-1]


def test_structure_glue_and_contractions():
    assert [line.replace("\t", " ") for line in lines(GERMAN)] == [
        '<doc id="d" genre="chat">',
        *("<p>", "<s>", "Zum ADP|DET zu-i|der-x zu|der APPR|ART _|Case=Dat", "Markt NOUN Markt-n Markt NN _"),
        *("<g/>", "! PUNCT !-x ! _ _", "</s>", "<g/>"),
        *("<s>", "Ja INTJ ja-x ja _ _", "<g/>", ". PUNCT .-x . _ _", "</s>", "</p>"),
        *("<p>", "<s>", "Im ADP|DET in-i|der-x in|der _|_ _|_", "</s>", "</p>"),
        "</doc>",
    ]


def test_the_national_corpus_has_eight_columns():
    def analysis(root, ending, pos, form):
        return {"root": root, "ending": ending, "clitic": "", "pos": pos, "form": form}

    words = [
        word("nõukogude", 0, 9, "nõukogu", "NOUN", "S", vabamorf=analysis("nõu_kogu", "de", "S", "pl g")),
        word("_", 10, 11, "_", "PUNCT", "Z", vabamorf=analysis("_", "", "Z", "")),
        word("xx", 12, 14, "xxmine", "X", "T", vabamorf=None, lemma_marked="x_x=mine"),
    ]
    estonian = document("nõukogude _ xx", words, analyser="vabamorf")
    assert [line.split("\t") for line in lines(estonian, "enc")[3:6]] == [
        ["nõukogude", "S.pl.g", "nõukogu-s", "pl_g", "nõu kogu", "nõu_kogu", "de", ""],
        ["_", "Z", "_-z", "", "_", "_", "", ""],
        ["xx", "T", "xxmine-t", "", "x xmine", "x_x=mine", "", ""],
    ]
    assert lines(estonian)[3].split("\t")[:3] == ["nõukogude", "NOUN", "nõukogu-s"]
    with pytest.raises(MorphrayError, match="only Estonian"):
        lines(GERMAN, "enc")


def test_metadata_of_any_type_becomes_attributes():
    metadata = {"Žanr": 'a\t"b"\n<c>', "zanr": 1.0, "2": True, "day": datetime.date(2024, 5, 1), "no": None}
    [head, _] = lines(document("", **metadata, meta={"tags": ["x", "y"], "none": []}))
    assert ElementTree.fromstring(head + "</doc>").attrib == {
        "id": "d",
        "zanr": 'a "b" <c>',
        "zanr_2": "1.0",
        "_2": "true",
        "day": "2024-05-01",
        "meta_tags": '["x","y"]',
    }


def test_awkward_text_is_well_formed(awkward, morphray):
    text = morphray("export", awkward, "--format", "vertical").stdout
    documents = ElementTree.fromstring(f"<corpus>{text}</corpus>")
    assert [len(d.findall("p/s")) for d in documents] == [len(row["sentences"]) for row in rows(awkward)]
    tokens = [line.split("\t") for line in text.splitlines() if not line.startswith("<")]
    assert {len(token) for token in tokens} == {6}
    assert len(tokens) == sum(len(s["words"]) for row in rows(awkward) for s in row["sentences"])
