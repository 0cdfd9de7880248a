"""The job."""

import time
from functools import partial

from morphray.models import store
from morphray.models.config import ModelConfig
from morphray.pipeline.corpus import discover
from morphray.pipeline.job import actors, dataflow, resuming
from morphray.pipeline.job.config import AnnotateJob
from morphray.pipeline.job.dataflow import BY_ROW
from morphray.pipeline.job.output import Output
from morphray.pipeline.job.pools import Pools
from morphray.pipeline.job.progress import Progress, report_skipped
from morphray.pipeline.job.shipping import ShippedModel
from morphray.pipeline.job.statistics import Summary
from morphray.pipeline.runtime import ray_session

_EARLY_VERDICT = 10_000
"""With this many rejects, and hardly anything else, the job stops without reading the rest."""


def annotate_corpus(job: AnnotateJob, started: float) -> Summary:
    """Annotate every unit of the input that the output does not hold yet. Times count from `started`."""
    model = store.locate(job.lang, job.model)
    output = Output(job.output, job.output_format)
    listing = discover(job.inputs, job.read, exclude=[job.output])
    report_skipped(listing.skipped)
    state = resuming.begin(job, output, listing.sources, store.fingerprint(model))
    manifest = state.manifest
    progress = Progress(sum(task.size for task in manifest.plan.tasks), output.total(state.finished), started)

    if state.pending:
        with ray_session(), dataflow.plain_errors(), progress:
            pools = Pools.for_cluster(job.device, sum(map(dataflow.estimate_units, state.pending)))
            slowness = ModelConfig.load(model).tagger.slowness
            dataflow.configure(pools, max(task.unit_bytes for task in state.pending), slowness)
            shipped = ShippedModel(model, manifest.recipe.model)
            context = actors.Context(output.folder.url, manifest.recipe, manifest.layout, shipped, slowness)
            results = (
                dataflow.tasks(state)
                .map_batches(partial(actors.read, options=job.read), **BY_ROW, **pools.readers)
                .map_batches(actors.Analyse, fn_constructor_args=[context], **BY_ROW, **pools.cpu)
                .map_batches(actors.TagAndPublish, fn_constructor_args=[context], **BY_ROW, **pools.model)
            )
            for row in results.iter_batches(prefetch_batches=0, **BY_ROW):
                progress.advance(*actors.from_row(row))
                if progress.total.n_rejected >= _EARLY_VERDICT:
                    output.refuse_junk(progress.total, share=0.95)

    total = output.total(resuming.finished_units(output, manifest))
    summary = Summary(
        total=total, run=progress.run, seconds=time.time() - started, startup_seconds=progress.startup_seconds
    )
    resuming.finish(output, manifest, summary)
    return summary
