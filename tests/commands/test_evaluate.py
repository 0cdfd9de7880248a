import json

import pytest
from typer.testing import CliRunner

from morphray.jobs.command import new_app
from morphray.jobs.evaluate import evaluate

CONCERT = """\
Das der DET ART
Konzert Konzert NOUN NN
findet finden VERB VVFIN ParticleVerb=stattfinden
im in ADP APPRART
Park Park NOUN NN
statt statt ADP PTKVZ SpaceAfter=No
. . PUNCT $.
"""
DOGS = "De de DET _\nhonden hond NOUN _\nslapen slapen VERB _ SpaceAfter=No\n. . PUNCT _"


@pytest.fixture
def scores(tmp_path):
    def run(sentences, options):
        with (tmp_path / "gold.conllu").open("w") as file:
            for sentence in sentences:
                for number, line in enumerate(sentence.splitlines(), 1):
                    *columns, misc = [*line.split(), "_"][:5]
                    print(number, *columns, *"____", misc, sep="\t", file=file)
                print(file=file)
        app = new_app()
        app.command()(evaluate)
        arguments = [str(tmp_path / "gold.conllu"), "--json", *options.split()]
        return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)

    return run


def test_a_contraction_that_the_file_keeps_whole_is_scored_whole(scores):
    found = scores([CONCERT], "--lang de --upos ADP,VERB")["all"]
    assert (found["words"], found["xpos"], found["lemma_marked"], found["separated_verbs"]) == (
        3,
        100,
        100,
        1,
    )


def test_raw_text_is_segmented_anew(scores, tiny_model):
    options = f"--lang nl --model {tiny_model} --raw"
    found = scores([DOGS, DOGS], options)["f1"]
    assert [found[name] for name in ("sentences", "words", "upos", "lemmas")] == [100] * 4
    # The gold has one sentence and seven words where the segmenter finds two and eight.
    glued = DOGS.replace("slapen slapen VERB _ SpaceAfter=No\n. . PUNCT _", "slapen. slapen VERB _")
    found = scores([f"{glued}\n{DOGS}"], options)["f1"]
    assert (found["sentences"], found["words"], found["lemmas"]) == (0, 80, 80)
