"""The job."""

import logging
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from morphray.models import store
from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import wait_out_outage
from morphray.models.base.settings import Settings
from morphray.models.config import ModelConfig, Size
from morphray.pipeline.corpus import ReadOptions, discover
from morphray.pipeline.corpus.rejects import some_of
from morphray.pipeline.job import dataflow
from morphray.pipeline.job.pools import Device, pools_for_cluster
from morphray.pipeline.job.progress import JobProgress, describe_set_aside, report_skipped
from morphray.pipeline.job.stages import stage_groups
from morphray.pipeline.output import resuming
from morphray.pipeline.output.manifest import JobSettings, PartFormat
from morphray.pipeline.output.parts import OutputFolder
from morphray.pipeline.output.resuming import OutputState, SetAsideError
from morphray.pipeline.output.statistics import JobSummary
from morphray.pipeline.runtime import ray_session
from morphray.pipeline.runtime.nodes import BroadcastModel

_FIRST_WAIT_SECONDS = 60
"""For a store that has not answered yet, and whose URL may be wrong."""
_MOST_ARGUMENTS = 200
_log = logging.getLogger(__name__)


class AnnotateJob(Settings):
    """What the user asks for."""

    inputs: tuple[str, ...]
    output: str
    lang: str
    model: str | None = None
    size: Size = "small"
    encoder: str | None = None
    read: ReadOptions
    output_format: PartFormat = "parquet"
    device: Device = "auto"
    redo_changed: bool = False
    retry_rejected: bool = False
    mix_arithmetic: bool = False

    def command(self, urls: Sequence[str], encoding: str) -> str:
        """The one that adds these files in this encoding. Too many for a shell go by the job's own inputs."""
        unasked = {"inputs", "read", "redo_changed", "retry_rejected"}
        options = self.model_dump(exclude_defaults=True, exclude=unasked)
        options |= self.read.model_copy(update={"encoding": encoding}).model_dump(exclude_defaults=True)
        words = ["morphray", "annotate", *(urls if len(urls) <= _MOST_ARGUMENTS else self.inputs)]
        for name, value in options.items():
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        return shlex.join(words)


def annotate_corpus(job: AnnotateJob, started: float) -> JobSummary:
    """Annotate every unit of the input that the output does not hold yet. Times count from `started`."""
    model = store.locate(job.lang, job.model, job.size, job.encoder)
    output, state = open_output(job, model)
    progress = JobProgress(output, state, started)
    if state.pending:
        with ray_session(), progress:
            cost = ModelConfig.load(model).tagger.relative_cost
            pools = pools_for_cluster(job.device, dataflow.estimate_units(state.pending), job.size)
            groups = stage_groups(output.folder.url, state, pools[-1].gpus > 0, cost, job.mix_arithmetic)
            broadcast = BroadcastModel(model, state.manifest.settings.model)
            units = dataflow.pending_units(state, pools, cost)
            units = dataflow.map_stages(units, broadcast, pools, groups)
            dataflow.execute(units, on_finished=progress.advance)
    with advice_on_bad_files(job):
        return resuming.finish(output, state, progress.run, started, progress.startup_seconds)


def open_output(job: AnnotateJob, model: Path) -> tuple[OutputFolder, OutputState]:
    """List the input, and create the output or check that the job continues it."""
    wait = _FIRST_WAIT_SECONDS if any("://" in url for url in job.inputs) else 0
    listing = wait_out_outage(lambda: discover(job.inputs, job.read, exclude=[job.output]), wait)
    settings = JobSettings(
        lang=job.lang,
        model=store.fingerprint(model),
        size=job.size,
        morphray=version("morphray"),
        estnltk=version("estnltk") if ModelConfig.load(model).analyser.startswith("vabamorf") else None,
        output_format=job.output_format,
        read=job.read,
    )
    output = OutputFolder(job.output, job.output_format, _FIRST_WAIT_SECONDS)
    with advice_on_bad_files(job):
        state = resuming.begin(
            output, settings, listing, redo_changed=job.redo_changed, retry_rejected=job.retry_rejected
        )
    report_skipped(state.skipped)
    if state.pending and (bad := [file.source.url for file in state.manifest.plan.bad_files]):
        _log.warning(
            "These cannot be read, and are set aside while the others are annotated: %s", some_of(bad)
        )
    return output, state


@contextmanager
def advice_on_bad_files(job: AnnotateJob) -> Iterator[None]:
    try:
        yield
    except SetAsideError as error:
        raise MorphrayError(describe_set_aside(error, job.command)) from None
