"""From a job and whatever its output folder holds to the work that is left."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import reaching
from morphray.pipeline.corpus import Plan, Source, Task, infer_layout, refuse_misread
from morphray.pipeline.corpus.locations import Location, refuse_fleeting
from morphray.pipeline.job import manifest as manifests
from morphray.pipeline.job.config import AnnotateJob
from morphray.pipeline.job.manifest import MANIFEST, Manifest, Recipe
from morphray.pipeline.job.output import SUCCESS, Output
from morphray.pipeline.job.statistics import Summary
from morphray.pipeline.job.storage import DRAFTS

_NAMED_FILES = 10


@dataclass(frozen=True)
class State:
    manifest: Manifest
    finished: set[str]
    pending: list[Task]


def begin(job: AnnotateJob, output: Output, sources: Sequence[Source], model: str) -> State:
    """Create the output, or check that this job continues it, and plan the files that are new."""
    refuse_fleeting(output.folder.url)
    recipe = Recipe(
        lang=job.lang,
        model=model,
        morphray=version("morphray"),
        output_format=job.output_format,
        read=job.read,
    )
    manifest = manifests.agree(output.folder, partial(_revise, job, output, sources, recipe))
    state = _survey(output, manifest)
    if state.pending or job.redo_changed:
        output.folder.remove(SUCCESS)
    _tidy(output, manifest)
    return state


def finish(output: Output, manifest: Manifest, summary: Summary) -> None:
    """Mark the output complete, unless another job has meanwhile added files that are not finished."""
    output.refuse_junk(summary.total, share=0.5)
    if summary.run.units or output.folder.read(SUCCESS) is None:
        output.folder.write(SUCCESS, summary.model_dump_json(indent=1).encode())
    newest = manifests.load(output.folder) or manifest
    if newest != manifest and _survey(output, newest).pending:
        output.folder.remove(SUCCESS)
    _tidy(output, newest)


def finished_units(output: Output, manifest: Manifest) -> set[str]:
    """The manifest's units, once a run has reported all of them."""
    state = _survey(output, manifest)
    if state.pending:
        raise MorphrayError(
            f"parts that the nodes wrote are not in {output.folder.url}: "
            "was it emptied, or does each node have its own?"
        )
    return state.finished


def _survey(output: Output, manifest: Manifest) -> State:
    retired = _retired(manifest)
    finished = {unit for unit in output.finished() if not unit.startswith(retired)}
    return State(manifest, finished, [task for task in manifest.plan.pending(finished) if task.sources])


def _tidy(output: Output, manifest: Manifest) -> None:
    output.folder.sweep()
    if manifest.revision:
        output.withdraw(_retired(manifest))
        output.folder.write(MANIFEST, manifest.to_bytes())


def _retired(manifest: Manifest) -> tuple[str, ...]:
    return tuple(task.prefix for task in manifest.plan.tasks if not task.sources)


def _revise(
    job: AnnotateJob, output: Output, sources: Sequence[Source], recipe: Recipe, stored: Manifest | None
) -> Manifest:
    url = output.folder.url
    if stored is None:
        names = {name for name in output.folder.names() if not name.startswith(".")} - {DRAFTS}
        if names and MANIFEST not in names:  # else another job has just begun it
            raise MorphrayError(
                f"{url} holds other files, such as {min(names)}: choose an empty or new folder"
            )
        layout = infer_layout(sources, job.read)
        refuse_misread(sources, layout, job.read)
        return Manifest(recipe=recipe, layout=layout, plan=Plan().extended(sources, job.read))

    if differences := "; ".join(stored.recipe.differences(recipe)):
        raise MorphrayError(
            f"{url} was begun differently ({differences}): do as before, or use another folder"
        )
    plan, planned = stored.plan, stored.plan.sources
    changed = {source.url for source in sources if planned.get(source.url, source) != source}
    if job.redo_changed:
        plan, sources = _retire(output, _survey(output, stored), changed, sources)
    elif changed:
        others = f" (and {len(changed) - 1} more)" if len(changed) > 1 else ""
        raise MorphrayError(
            f"{min(changed)}{others} has changed since {url} was begun: "
            "add --redo-changed to replace its results, or use another folder"
        )
    planned = plan.sources
    if new := [source for source in sources if source.url not in planned]:
        _refuse_moved(new, [planned[url] for url in planned.keys() - {source.url for source in sources}])
        try:
            infer_layout(new, job.read)  # only to refuse a wrong column early
            refuse_misread(sources, stored.layout, job.read)
        except MorphrayError as error:
            raise MorphrayError(f"{error} (other options need a new output folder)") from None
    return stored.model_copy(update={"plan": plan.extended(sources, job.read)})


def _retire(
    output: Output, state: State, changed: set[str], sources: Sequence[Source]
) -> tuple[Plan, list[Source]]:
    """Empty each task with a file that has changed, or has gone unfinished, and list its other files anew.

    No task's number is used again, so a job that still works on the old plan overwrites nothing.
    """
    plan, listed = state.manifest.plan, {source.url: source for source in sources}
    unfinished = {source.url for task in state.pending for source in task.sources}
    stale = changed | {url for url in unfinished - listed.keys() if not _exists(url)}
    tasks = list(plan.tasks)
    for task in plan.tasks:
        if any(source.url in stale for source in task.sources):
            tasks[task.number] = task.model_copy(update={"sources": (), "labels": (), "size": 0})
            listed |= {s.url: s for s in task.sources if s.url not in listed and _exists(s.url)}
            _refuse_loss(output, state, task, listed)
    return Plan(tasks=tuple(tasks)), [listed[url] for url in sorted(listed)]


def _refuse_loss(output: Output, state: State, task: Task, kept: Container[str]) -> None:
    """Small files share parts, so withdrawing a task takes along the results of those that are gone."""
    receipts = output.receipts(unit for unit in state.finished if unit.startswith(task.prefix))
    done = list(dict.fromkeys(url for receipt in receipts for url, _ in receipt.files))
    if task in state.pending:
        del done[-1:]  # reading may have stopped inside it
    if lost := [url for url in done if url not in kept]:
        more = f" and {len(lost) - _NAMED_FILES:,} more" if len(lost) > _NAMED_FILES else ""
        names = ", ".join(lost[:_NAMED_FILES]) + more
        raise MorphrayError(
            f"--redo-changed would delete the results of files that are gone ({names}): "
            f"put them back, or give them up by deleting {output.folder.url}/{task.prefix}*"
        )


def _exists(url: str) -> bool:
    with reaching(url):
        return Location.of(url).info() is not None


def _refuse_moved(new: Sequence[Source], unlisted: Sequence[Source]) -> None:
    """A corpus that was moved, or mounted elsewhere, would otherwise be annotated twice."""
    earlier = {(source.url.rpartition("/")[2], source.size): source.url for source in unlisted if source.size}
    for source in new:
        if twin := earlier.get((source.url.rpartition("/")[2], source.size)):
            raise MorphrayError(
                f"{source.url} looks like {twin}, which this output already has: "
                "give the old path, or both if they are different files"
            )
