"""Output folders, made by the job's own steps without Ray."""

import json
from functools import cache
from itertools import groupby

import pyarrow as pa
import pyarrow.dataset as ds
from schema import column_type

from morphray.models import store
from morphray.pipeline.corpus import ReadOptions, discover, parse, read_units
from morphray.pipeline.job import resuming
from morphray.pipeline.job.config import AnnotateJob
from morphray.pipeline.job.output import Output
from morphray.pipeline.job.statistics import Receipt, Statistics, Summary
from morphray.pipeline.job.work import Documents, Tagging

AWKWARD = [
    'De o\u0303ude kat\x00 slaapt\x07 hier.\r\nDe <s> &amp; </doc> "hond"\twerkt!Zo.',
    "",
    "\u0301a \ufffd \xad \u200b 😀 \u212b \x1b[2J # _ | 10\xa0000 \ufeff \uffff",
    " \n ",
    "# text = x\u2028De\x85boeren\x1c zagen.\n\n1\tDe\t_\n",
]


@cache
def _tagging(model, lang, part_format):
    return Tagging(model, lang, part_format, has_gpu=False)


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def annotate(source, url, model, *, lang="nl", part_format="parquet", unit_bytes=400, redo_changed=False):
    read = ReadOptions(unit_bytes=unit_bytes)
    job = AnnotateJob(
        inputs=(str(source),),
        output=str(url),
        lang=lang,
        read=read,
        output_format=part_format,
        redo_changed=redo_changed,
    )
    output = Output(job.output, part_format)
    state = resuming.begin(job, output, discover(job.inputs, read).sources, store.fingerprint(model))
    for unit in (unit for task in state.pending for unit in read_units(task, read, state.finished)):
        parsed = parse(unit, state.manifest.layout, read)
        part = _tagging(model, lang, part_format)(Documents(parsed.documents, parsed.tokens), None)
        statistics = part.statistics + Statistics(units=1, input_bytes=unit.size)
        for reject in parsed.rejects:
            statistics += Statistics(rejected={reject.reason: 1})
        files = [(file, len(list(rows))) for file, rows in groupby(parsed.files)]
        receipt = Receipt(unit=unit.name, files=files, statistics=statistics)
        output.publish(part.content, parsed.rejects, receipt)
    total = output.total(resuming.finished_units(output, state.manifest))
    seconds = sum(total.cpu_seconds.values())
    resuming.finish(
        output, state.manifest, Summary(total=total, run=total, seconds=seconds, startup_seconds=0)
    )
    return str(url)


def rows(url):
    return ds.dataset(url).to_table().to_pylist()


def forms(document):
    return [[word["form"] for word in sentence["words"]] for sentence in document["sentences"]]


def word(form, start, end, lemma, upos, xpos="_", feats="_", **others):
    fields = {"form": form, "start": start, "end": end, "lemma": lemma, "lemma_marked": lemma}
    return fields | {"upos": upos, "xpos": xpos, "feats": feats, "confidence": 1} | others


def document(text, *sentences, analyser="none", **metadata):
    """A batch of one document with the given words."""
    spans = [{"start": words[0]["start"], "end": words[-1]["end"], "words": words} for words in sentences]
    columns = {name: [value] for name, value in ({"id": "d", "text": text} | metadata).items()}
    return pa.record_batch(columns | {"sentences": pa.array([spans], column_type(analyser))})


GERMAN = document(
    "Zum Markt!Ja.\nIm",
    [
        word("Zu", 0, 3, "zu", "ADP", "APPR"),
        word("dem", 0, 3, "der", "DET", "ART", "Case=Dat"),
        word("Markt", 4, 9, "Markt", "NOUN", "NN"),
        word("!", 9, 10, "!", "PUNCT"),
    ],
    [word("Ja", 10, 12, "ja", "INTJ"), word(".", 12, 13, ".", "PUNCT")],
    [word("In", 14, 16, "in", "ADP"), word("dem", 14, 16, "der", "DET")],
    genre="chat",
)
