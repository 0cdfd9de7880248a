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


@cache
def _tagging(model, lang, part_format):
    from morphray.pipeline.job.work import Tagging

    return Tagging(model, lang, part_format, has_gpu=False)


def annotate_without_ray(source, url, model, *, lang="nl", part_format="parquet", redo_changed=False, **read):
    """The job's own steps, in this process. `read` holds reading options."""
    from itertools import groupby

    from morphray.models import store
    from morphray.pipeline.corpus import ReadOptions, discover, parse, read_units
    from morphray.pipeline.job import resuming
    from morphray.pipeline.job.config import AnnotateJob
    from morphray.pipeline.job.output import Output
    from morphray.pipeline.job.statistics import Receipt, Statistics, Summary
    from morphray.pipeline.job.work import Documents

    read = ReadOptions(**{"unit_bytes": 400} | read)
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
