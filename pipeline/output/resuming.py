"""From a job and whatever its output folder holds to the work that is left."""

import time
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import OUTAGE_SECONDS, storage_errors, wait_out_outage
from morphray.pipeline.corpus import ReadPlan, ReadTask, SourceFile, infer_layout, refuse_misread
from morphray.pipeline.corpus.locations import Location, refuse_ray_working_dir
from morphray.pipeline.output import manifest as manifests
from morphray.pipeline.output.manifest import FORMAT_VERSION, MANIFEST, JobSettings, Manifest
from morphray.pipeline.output.parts import SUCCESS, OutputFolder
from morphray.pipeline.output.statistics import FAILURES, JobStatistics, JobSummary
from morphray.pipeline.output.storage import DRAFTS

_NAMED_FILES = 10


@dataclass(frozen=True)
class OutputState:
    """How far an output has come."""

    manifest: Manifest
    finished: set[str]
    retried: frozenset[str] = frozenset()
    """Units that have a part, and are to be done again. They do not count as finished."""

    @cached_property
    def pending(self) -> list[ReadTask]:
        return [task for task in self.manifest.plan.pending(self.finished) if task.sources]


def begin(
    output: OutputFolder,
    settings: JobSettings,
    sources: Sequence[SourceFile],
    *,
    redo_changed: bool = False,
    retry_rejected: bool = False,
) -> OutputState:
    """Create the output, or check that these settings continue it, and plan the files that are new."""

    def revise(stored: Manifest | None) -> Manifest:
        if stored is None:
            return _create(output, settings, sources)
        _refuse_other_settings(output.folder.url, stored, settings, retry_rejected)
        return _extend(output, stored, sources, redo_changed)

    refuse_ray_working_dir(output.folder.url)
    wait = OUTAGE_SECONDS if any("://" in source.url for source in sources) else 0
    state = _survey(output, wait_out_outage(lambda: manifests.agree(output.folder, revise), wait))
    if retry_rejected:
        receipts = output.receipts(state.finished)
        failed = frozenset(r.unit for r in receipts if r.statistics.rejected.keys() & FAILURES)
        state = OutputState(state.manifest, state.finished - failed, failed)
    if state.pending or redo_changed:
        output.folder.remove(SUCCESS)
    _tidy(output, state.manifest)
    return state


def finish(
    output: OutputFolder, manifest: Manifest, run: JobStatistics, started: float, startup_seconds: float = 0
) -> JobSummary:
    """Mark the output complete, unless another job has meanwhile added files that are not finished."""
    state = _survey(output, manifest)
    if state.pending:
        raise MorphrayError(
            f"parts that the nodes wrote are not in {output.folder.url}: "
            "was it emptied, or does each node have its own?"
        )
    total = output.total(state.finished)
    output.refuse_junk(total, share=0.5)
    summary = JobSummary(total=total, run=run, seconds=time.time() - started, startup_seconds=startup_seconds)
    if run.units or output.folder.read(SUCCESS) is None:
        output.folder.write(SUCCESS, summary.model_dump_json(indent=1).encode())
    newest = manifests.load(output.folder) or manifest
    if newest.plan != manifest.plan and _survey(output, newest).pending:
        output.folder.remove(SUCCESS)
    _tidy(output, newest)
    return summary


def _survey(output: OutputFolder, manifest: Manifest) -> OutputState:
    retired = _retired(manifest)
    return OutputState(manifest, {unit for unit in output.finished() if not unit.startswith(retired)})


def _tidy(output: OutputFolder, manifest: Manifest) -> None:
    if retired := _retired(manifest):
        output.withdraw(retired)
    if manifest.revision:
        output.folder.write(MANIFEST, manifest.to_bytes())
    output.folder.sweep()


def _retired(manifest: Manifest) -> tuple[str, ...]:
    return tuple(task.prefix for task in manifest.plan.tasks if not task.sources)


def _create(output: OutputFolder, settings: JobSettings, sources: Sequence[SourceFile]) -> Manifest:
    names = {name for name in output.folder.names() if not name.startswith(".")} - {DRAFTS}
    if names and MANIFEST not in names:  # else another job has just begun it
        raise MorphrayError(
            f"{output.folder.url} holds other files, such as {min(names)}: choose an empty or new folder"
        )
    layout = infer_layout(sources, settings.read)
    refuse_misread(sources, layout, settings.read)
    return Manifest(settings=settings, layout=layout, plan=ReadPlan().extended(sources, settings.read))


def _refuse_other_settings(url: str, stored: Manifest, wanted: JobSettings, retry_rejected: bool) -> None:
    begun_with = stored.settings.morphray
    if stored.format_version != FORMAT_VERSION:
        raise MorphrayError(
            f"{url} has format {stored.format_version}, and its parts would not agree with new ones: "
            f"continue it with morphray {begun_with}, which began it, or use another folder"
        )
    if retry_rejected and begun_with.split(".")[:2] == wanted.morphray.split(".")[:2]:
        wanted = wanted.model_copy(update={"morphray": begun_with})  # it takes a new release to mend a bug
    if differences := "; ".join(stored.settings.differences(wanted)):
        raise MorphrayError(
            f"{url} was begun differently ({differences}): do as before, or use another folder"
        )


def _extend(
    output: OutputFolder, stored: Manifest, sources: Sequence[SourceFile], redo_changed: bool
) -> Manifest:
    url, options = output.folder.url, stored.settings.read
    plan, planned = stored.plan, stored.plan.sources
    changed = {source.url for source in sources if planned.get(source.url, source) != source}
    if redo_changed:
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
            infer_layout(new, options)  # only to refuse a wrong column early
            refuse_misread(sources, stored.layout, options)
        except MorphrayError as error:
            raise MorphrayError(f"{error} (other options need a new output folder)") from None
    return stored.model_copy(update={"plan": plan.extended(sources, options)})


def _retire(
    output: OutputFolder, state: OutputState, changed: set[str], sources: Sequence[SourceFile]
) -> tuple[ReadPlan, list[SourceFile]]:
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
    return ReadPlan(tasks=tuple(tasks)), [listed[url] for url in sorted(listed)]


def _refuse_loss(output: OutputFolder, state: OutputState, task: ReadTask, kept: Container[str]) -> None:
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
    with storage_errors(url):
        return Location.of(url).info() is not None


def _refuse_moved(new: Sequence[SourceFile], unlisted: Sequence[SourceFile]) -> None:
    """A corpus that was moved, or mounted elsewhere, would otherwise be annotated twice."""
    earlier = {(source.url.rpartition("/")[2], source.size): source.url for source in unlisted if source.size}
    for source in new:
        if twin := earlier.get((source.url.rpartition("/")[2], source.size)):
            raise MorphrayError(
                f"{source.url} looks like {twin}, which this output already has: "
                "give the old path, or both if they are different files"
            )
