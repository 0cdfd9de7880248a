import json
from itertools import product

import pytest
from segmenter.reading import sentences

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
    main([str(tmp_path / "train.conllu")], "nl", str(tmp_path / "text.jsonl"), tmp_path / "nl.safetensors")

    (tmp_path / "xx.yaml").write_text("name: Test\nsegmenter: {scorer: nl.safetensors}")
    text = "Cultuur vandaag Morgen komt Jan thuis ."
    assert sentences("nl", text) == [text]
    assert sentences(str(tmp_path / "xx.yaml"), text) == ["Cultuur vandaag", "Morgen komt Jan thuis ."]
