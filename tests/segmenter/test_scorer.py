import json
from itertools import product

import pyarrow as pa
import pytest
from segmenter.reading import sentences

from morphray.pipeline.languages import load_language
from morphray.pipeline.segmenter.draft import Rules
from morphray.pipeline.segmenter.scorer import Scorer
from morphray.pipeline.segmenter.training import main


@pytest.mark.parametrize(
    "marked",
    [
        "Uus sild ¶Kui ilm lubab, avatakse see homme.",
        "Oli tore päev :) ¶Homme läheme jälle.",
        "Eile käisin Tartus ja nägin Mari Maasikat.",
        "Uue töötajana alustas ettevõttes Uus Maa eile Kalle Kuusk.",
        "Näitus avati 2005. a. Tallinnas.",
    ],
)
def test_estonian_finds_unmarked_boundaries_but_not_at_names(marked):
    assert sentences("et", marked.replace("¶", "")) == [part.strip() for part in marked.split("¶")]


def test_a_trained_scorer_finds_the_end_of_a_heading(tmp_path):
    headings, names = ["Nieuws", "Sport", "Weer", "Kunst", "Geld"], ["Piet", "Anna", "Kees", "Els", "Wim"]
    blocks = []
    for heading, name in product(headings * 4, names):
        for words in [heading, "vandaag"], ["Morgen", "komt", name, "thuis", "."]:
            blocks += ["".join(f"{i}\t{word}" + "\t_" * 8 + "\n" for i, word in enumerate(words, 1))]
    (tmp_path / "train.conllu").write_text("\n".join(blocks))
    (tmp_path / "text.jsonl").write_text(json.dumps({"text": "Hij ziet morgen Piet. " * 5}))
    main([str(tmp_path / "train.conllu")], "nl", str(tmp_path / "text.jsonl"), tmp_path / "nl.npz")

    with (tmp_path / "nl.npz").open("rb") as file:
        scorer = Scorer.load(file)
    draft = Rules(load_language("nl").segmenter)(pa.array(["Cultuur vandaag Morgen komt Jan thuis ."]))
    assert draft.starts[:-1].nonzero()[0].tolist() == [0]
    assert scorer.revise(draft).starts[:-1].nonzero()[0].tolist() == [0, 2]
