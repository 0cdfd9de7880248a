"""The job without Ray or a model. A part holds its unit's documents as JSON; all else is the job's own."""

import json
import pickle
from itertools import islice

from morphray.pipeline.corpus import ReadOptions, discover
from morphray.pipeline.job.dataflow import read_task
from morphray.pipeline.job.run import AnnotateJob, advice_on_bad_files
from morphray.pipeline.job.stages import ParseStage, PublishStage
from morphray.pipeline.output import manifest, resuming
from morphray.pipeline.output.parts import OutputFolder
from morphray.pipeline.output.statistics import JobStatistics
from morphray.pipeline.output.storage import StorageFolder

SETTINGS = {
    "lang": "nl",
    "model": "a" * 64,
    "morphray": "1.2.3",
    "estnltk": "1.7",
    "output_format": "parquet",
}


class Run:
    def __init__(self, output, *inputs, redo_changed=False, retry=False, **settings):
        """`settings` holds reading options, and changes to SETTINGS."""
        read = {name: settings.pop(name) for name in ReadOptions.model_fields if name in settings}
        read = ReadOptions(**{"unit_bytes": 1000} | read)
        self.job = AnnotateJob(inputs=tuple(map(str, inputs)), output=output, lang="nl", read=read)
        settings = manifest.JobSettings(**SETTINGS | settings, read=read)
        self.output = OutputFolder(output, settings.output_format)
        listing = discover(self.job.inputs, read, exclude=[output])
        with advice_on_bad_files(self.job):
            self.state = resuming.begin(
                self.output, settings, listing, redo_changed=redo_changed, retry_rejected=retry
            )
        self.done = JobStatistics()

    def units(self):
        read = self.state.manifest.settings.read
        return (
            unit for task in self.state.pending for unit in read_task(task, set(self.state.receipts), read)
        )

    def work(self, most=None, units=None):
        begun = self.state.manifest
        parse = ParseStage(None, begun.layout, begun.settings.read, {})
        publish = PublishStage(None, self.job.output, "parquet", self.state.retried, ("none",), False)
        publish._output = self.output
        for unit in islice(self.units() if units is None else units, most):
            unit = parse(pickle.loads(pickle.dumps(unit)))
            unit.part = json.dumps(unit.documents.to_pylist(), default=str).encode()
            unit.n_words, unit.n_foreign, unit.device, unit.arithmetic = 0, 0, "cpu", "none"
            self.done += publish(unit).statistics
        return self

    def finish(self):
        with advice_on_bad_files(self.job):
            self.summary = resuming.finish(self.output, self.state, self.done, started=0)
        return self


def complete(output, *inputs, **settings):
    """How many documents a whole run annotates."""
    return Run(output, *inputs, **settings).work().finish().done.documents


def parts(url):
    return sorted(name for name in StorageFolder(url).names() if not name.startswith("_"))


def rows(url):
    return [row for part in StorageFolder(url).read_all(parts(url)) for row in json.loads(part)]


def ids(url):
    return sorted(int(row["id"]) for row in rows(url))


def texts(url):
    return sorted(row["text"] for row in rows(url))


def is_complete(url):
    return "_SUCCESS" in StorageFolder(url).names()
