"""The German settings, given right tags: trust in the lexicon, and separated verbs."""

import pytest
from lemmatizers.invented import NEW, SEEN, Trained, word, words
from pydantic import ValidationError

from morphray.models.base.packaged import load_config
from morphray.models.lemmatizers.config import CascadeConfig

SETTINGS = load_config(CascadeConfig, "lemmatizers", "de").model_dump(exclude={"guessing"})
VERBS = "finden laden rufen holen nehmen kommen sagen legen haben sein machen bekommen gehen bleiben chatten"
LISTED = "stattfinden einladen anrufen abholen teilnehmen mitnehmen mitbekommen ankommen vorhaben zumachen"
GENITIVE, PLURAL = "PROPN:NE/Case=Gen", "NOUN:NN/Number=Plur"
LEXICON = {verb: [(verb, "VER:INF")] for verb in VERBS.split()} | {
    "Gib": [("Gib", "EIG:NOM:SIN"), ("geben", "VER:IMP:SIN:initial")],
    "ihr": [("sie", "PRO:PER:DAT:SIN:FEM:3"), ("ihr", "PRO:PER:NOM:PLU:2")],
    "haste": [("hasten", "VER:1:SIN:PRÄ"), ("haben", "VER:2:SIN:PRÄ:enclitic")],
    "bücher": [("Buch", "SUB:NOM:PLU:NEU:lower")],
    "Fällen": [("Fällen", "SUB:NOM:SIN:NEU:INF"), ("Fall", "SUB:DAT:PLU:MAS")],
    "Prozeß": [("Prozess", "SUB:NOM:SIN:MAS")],
    "royalen": [("Royalen", "SUB:NOM:PLU:ADJ:lower")],
}
ACRONYMS = sorted({f"{stem[:3].upper()}S" for stem in SEEN})
LEXICON |= {acronym: [(acronym[:-1], "SUB:GEN:SIN:NEU:upper")] for acronym in [*ACRONYMS, "US"]}
LEXICON |= {f"{stem.title()}s": [(stem.title(), "EIG:GEN:SIN")] for stem in SEEN[:100]}


@pytest.fixture(scope="module")
def german():
    """Its treebank has the faults of a program's: unknown forms are copied, and tags are ignored."""
    faults = [("ihr/PRON:PPER/Person=2", "sie"), (f"Fällen/{PLURAL}", "Fällen"), ("Prozeß/NOUN:NN", "Prozeß")]
    sentences = [[word(*fault)] for fault in faults] * 9
    for stem in SEEN:
        name = stem.title()
        sentences.append([word(f"{name}s/{GENITIVE}", name if f"{name}s" in LEXICON else f"{name}s")])
        sentences.append([word(f"{stem}en/ADJ:ADJA", stem)])
    sentences += [[word(f"{acronym}/{GENITIVE}", acronym)] for acronym in ACRONYMS]
    sentences += [[word(f"{stem}./ADJ:ADJA", f"{stem}isch")] for stem in SEEN[:9]]
    return Trained(sentences, LEXICON, [*LISTED.split(), "wegbleiben", "Dasein"], **SETTINGS)


@pytest.mark.parametrize(
    ("spec", "lemma"),
    [
        ("Gib/VERB:VVIMP/Mood=Imp|Number=Sing|Person=2", "geben"),
        ("ihr/PRON:PPER/Person=2", "ihr"),
        ("ihr/PRON:PPER/Gender=Fem|Person=3", "sie"),
        ("haste/AUX:VAFIN/Number=Sing|Person=2|VerbForm=Fin", "haben"),
        (f"bücher/{PLURAL}", "Buch"),
        (f"Fällen/{PLURAL}", "Fall"),
        ("Prozeß/NOUN:NN", "Prozess"),
        (f"US/{GENITIVE}", "US"),
        (f"{NEW[0].title()}s/{GENITIVE}", NEW[0].title()),
        ("royalen/ADJ:ADJA", "royal"),
        ("gesetzl./ADJ:ADJA", "gesetzl."),
    ],
)
def test_the_lexicon_and_the_tag_overrule_a_treebanks_faults(german, spec, lemma):
    assert german.lemmas([words(spec)]) == [(lemma, lemma)]


def tagged(text):
    """From words with XPOS. A verb is a finite full verb unless it says otherwise."""
    specs = []
    for token in text.split():
        form, _, xpos = token.partition("/")
        xpos = xpos or ("VVFIN" if form in VERBS.split() else "$," if form in ",.:" else "NN")
        specs.append(f"{form}/{'VERB' if xpos[0] == 'V' else 'X'}:{xpos}")
    return words(" ".join(specs))


@pytest.mark.parametrize(
    ("text", "verbs"),
    [
        ("Konzerte finden morgen statt/PTKVZ .", "stattfinden"),
        ("Wir laden alle , die/PRELS Zeit haben/VAFIN , zum Fest ein/PTKVZ .", "einladen haben"),
        ("Wir rufen dich an/PTKVZ und holen dich ab/PTKVZ", "anrufen abholen"),
        ("Wir gehen heim und rufen an/PTKVZ", "gehen anrufen"),
        ("Sie sagen , dass/KOUS sie kommen , und legen auf/PTKVZ .", "sagen kommen auflegen"),
        ("Wir rufen , wenn/KOUS sie kommen , an/PTKVZ .", "anrufen kommen"),
        ("Wenn/KOUS sie kommen rufen wir an/PTKVZ", "kommen anrufen"),
        ("Wir nehmen , was wir bekommen , mit/PTKVZ .", "mitnehmen bekommen"),
        ("Konzerte finden , sagen sie , morgen statt/PTKVZ .", "stattfinden sagen"),
        ("Wir sagen : sie sein/VAFIN zurück/PTKVZ", "sagen sein"),
        ("Wir sein/VAFIN da/PTKVZ", "sein"),
        ("Wir haben/VAFIN viel vor/PTKVZ", "vorhaben"),
        ("Hinzu/PTKVZ kommen Steuern", "hinzukommen"),
        ("Du kannst das mit/PTKVZ nehmen/VVINF", "mitnehmen"),
        ("Wir laden/VVINF alle ein/PTKVZ", "einladen"),
        ("Wir chatten gleich los/PTKVZ", "loschatten"),
        ("Wir chatten laut/PTKVZ", "chatten"),
        ("Wir gehen auf/PTKVZ und ab/PTKVZ", "aufgehen"),
        ("Wir gehen ab/PTKVZ und zu/PTKVZ", "gehen"),
        ("Wir machen die Tür zu/APPR .", "zumachen"),
        ("Wir machen zu/APPR Hause Pause", "machen"),
        ("Wir bleiben lieber weg/ADV .", "wegbleiben"),
        ("Wir chatten zusammen/ADV .", "chatten"),
    ],
)
def test_a_particle_joins_the_plain_lemma_of_its_own_verb(german, text, verbs):
    sentence = tagged(text)
    found = [
        lemmas
        for w, lemmas in zip(sentence, german.lemmas([sentence]), strict=True)
        if w.label.upos == "VERB"
    ]
    assert [plain for plain, _ in found] == verbs.split()
    assert [marked for _, marked in found] == [w.form for w in sentence if w.label.upos == "VERB"]


def test_no_sentence_changes_the_verbs_of_another(german):
    texts = [
        "an/PTKVZ",
        "rufen",
        "an/PTKVZ",
        "weil/KOUS",
        "machen zu/APPR",
        "ab",
        "und",
        "zu/PTKVZ machen",
        "an/PTKVZ",
    ]
    sentences = [*map(tagged, texts)]
    assert german.lemmas(sentences) == [lemma for each in sentences for lemma in german.lemmas([each])]
    assert german.lemmas([]) == []


def test_particles_are_joined_in_one_way_only():
    with pytest.raises(ValidationError, match="or else `clauses`"):
        CascadeConfig(**SETTINGS | {"separable": ["VERB"]})


def test_the_patterns_survive_a_models_config_file():
    config = CascadeConfig(**SETTINGS)
    assert CascadeConfig.model_validate_json(config.model_dump_json()) == config
