"""Small corpora, and what annotating them must give."""

import json
import random
from functools import cache

import pyarrow as pa
import pyarrow.dataset as ds

WORDS = ["de", "het", "een", "kat", "hond", "huizen", "ziet", "slaapt", "groot", "kleine", "en", "in", "niet"]


def documents(count, first=0):
    for number in range(first, first + count):
        choose = random.Random(number).choices
        sentences = (" ".join(choose(WORDS, k=6)).capitalize() + "." for _ in range(4))
        yield {"id": f"{number:05d}", "text": " ".join(sentences), "code": "007"}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


@cache
def stages(model):
    from morphray.pipeline.stages import Analyse, Tag

    return Analyse(model), Tag(model)


def labels(sentences):
    return [[(w["form"], w["lemma"], w["upos"], w["feats"]) for w in s["words"]] for s in sentences]


def assert_annotated(output, records, model, **options):
    """Each document is there once, in order, with the tags and lemmas that one plain process gives it."""
    records = list(records)
    rows = ds.dataset(output, **options).to_table().to_pylist()
    assert [{key: row[key] for key in records[0]} for row in rows] == records
    analyse, tag = stages(model)
    expected = tag(analyse(pa.array([record["text"] for record in records]))).to_pylist()
    assert [labels(row["sentences"]) for row in rows] == list(map(labels, expected))
