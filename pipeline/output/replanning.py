"""What becomes of the plan when input files are added, moved, copied, changed, damaged or removed.

Each content is in the plan once. A bad file is taken out of it, and a task whose units would no longer come
out as they did is retired, so that old and new results are never mixed.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.corpus import ReadOptions, ReadPlan, ReadTask, SourceFile
from morphray.pipeline.corpus.digests import ContentDigest
from morphray.pipeline.corpus.discovery import listed_again
from morphray.pipeline.corpus.formats.tables import RowRange
from morphray.pipeline.corpus.plan import PlannedFile, UnitPlace
from morphray.pipeline.corpus.recognition import TrackedFile, in_parallel, reads_otherwise, recognise
from morphray.pipeline.corpus.rejects import PASSING_FAULTS, some_of
from morphray.pipeline.corpus.sources import BadFile
from morphray.pipeline.output.statistics import UnitReceipt

Receipts = Mapping[str, UnitReceipt]
"""Of the finished units, by name."""


class ReplanRequest(NamedTuple):
    output: str
    sources: Sequence[SourceFile]
    options: ReadOptions
    """Those that the output was begun with."""
    own_options: ReadOptions | None
    """Any others that new files are to be read with."""
    redo_changed: bool
    retried: frozenset[str] = frozenset()
    """Finished units whose files are to be read again."""


def replan(plan: ReadPlan, receipts: Receipts, request: ReplanRequest) -> tuple[ReadPlan, list[PlannedFile]]:
    """The plan as far as it still holds, and the files that need new tasks. New files have no label yet."""
    plan = without_bad_files(plan, receipts)
    tracked, broken = _track(plan, receipts), broken_tasks(plan, receipts)
    unfinished = [*plan.pending(receipts.keys() - request.retried), *broken]
    current = _look_again(plan, unfinished, request)
    still_bad = {bad.source.url: bad for bad in plan.set_aside if _is_still_bad(bad, current)}

    by_stamp = {source.stamp: file for file in tracked.values() for source in _places(file.planned)}
    strangers = []
    for source in filter(None, current.sources.values()):
        if known := by_stamp.get(source.stamp):
            known.places.append(source)
        elif source.url not in still_bad:
            strangers.append(source)
    found = recognise(strangers, tracked.values(), request.options, request.own_options)
    for file in tracked.values():
        if file.planned.copies:  # those that have just been looked at are among its places, or gone
            unseen = tuple(copy for copy in file.planned.copies if copy.url not in current.sources)
            file.planned = file.planned.model_copy(update={"copies": unseen})

    stale = _stale_files(tracked, unfinished, found.repartitioned, current)
    reread = _to_read_otherwise(tracked, current, request) if request.redo_changed else {}
    touched = stale.keys() | reread.keys()
    retired = [*broken, *(task for task in plan.tasks if any(file.label in touched for file in task.files))]
    carried = _carry_over(retired, tracked, stale, request.output) | reread
    if not request.redo_changed:
        _refuse_stale(stale, tracked, request.output)

    places: dict[str, PlannedFile | None] = {label: file.located for label, file in tracked.items()}
    places |= {file.label: None for task in retired for file in task.files}
    new = [file.located for file in found.new if any(p.url not in current.unasked for p in file.places)]
    bad = [*still_bad.values(), *(bad for bad in found.bad if bad.source.url not in current.unasked)]
    files = sorted([*carried.values(), *new], key=lambda file: file.source.url)
    return with_bad_files(plan.replacing(places).model_copy(update={"set_aside": ()}), bad), files


def without_bad_files(plan: ReadPlan, receipts: Receipts) -> ReadPlan:
    """Set aside the files that readers have found bad. Tasks that had no other file are thereby retired."""
    bad: dict[str, list[BadFile]] = {}
    sound = {task.number for task in plan.tasks} - {task.number for task in broken_tasks(plan, receipts)}
    for number, units in _by_task(receipts).items():
        faults = {
            label: fault for _, receipt in units for label, fault in receipt.provenance.bad_files.items()
        }
        for file in plan.tasks[number].files if faults and number in sound else ():
            if fault := faults.get(file.label):
                bad[file.label] = [fault.model_copy(update={"source": source}) for source in _places(file)]
    if not bad:
        return plan
    return with_bad_files(
        plan.replacing(dict.fromkeys(bad)), (file for files in bad.values() for file in files)
    )


def with_bad_files(plan: ReadPlan, files: Iterable[BadFile]) -> ReadPlan:
    by_url = {file.source.url: file for file in (*plan.set_aside, *files)}
    return plan.model_copy(update={"set_aside": tuple(by_url[url] for url in sorted(by_url))})


def broken_tasks(plan: ReadPlan, receipts: Receipts) -> list[ReadTask]:
    """Those whose units were not all cut from the same contents, as when a file changes during a run."""

    def fit(first: tuple[UnitPlace, UnitReceipt], second: tuple[UnitPlace, UnitReceipt]) -> bool:
        gap = second[0].number - first[0].number
        is_linked = gap == 1 and second[1].provenance.follows == first[1].provenance.link
        return not first[0].is_last and (gap > 1 or is_linked)

    units = _by_task(receipts)
    return [t for t in plan.tasks if t.files and not all(fit(*pair) for pair in pairwise(units[t.number]))]


def _by_task(receipts: Receipts) -> defaultdict[int, list[tuple[UnitPlace, UnitReceipt]]]:
    units = defaultdict(list)
    for name in sorted(receipts):
        if place := UnitPlace.of(name):
            units[place.task].append((place, receipts[name]))
    return units


def _track(plan: ReadPlan, receipts: Receipts) -> dict[str, TrackedFile]:
    digests: defaultdict[str, dict[RowRange, ContentDigest | None]] = defaultdict(dict)
    units = _by_task(receipts)
    for task in plan.tasks:
        furthest = {k: v for _, receipt in units[task.number] for k, v in receipt.provenance.digests.items()}
        for file in task.files:
            digests[file.label][task.rows] = furthest.get(file.label)
    return {label: TrackedFile(file, digests[label]) for label, file in plan.files.items()}


def _places(file: PlannedFile) -> tuple[SourceFile, ...]:
    return file.source, *file.copies


class _CurrentFiles(NamedTuple):
    sources: dict[str, SourceFile | None]
    """By URL, all that were looked for; None for those that are gone."""
    listed: set[str]
    unasked: set[str]
    """Earlier copies that the command does not name. Whatever else they may hold now is not input."""


def _look_again(plan: ReadPlan, unfinished: Iterable[ReadTask], request: ReplanRequest) -> _CurrentFiles:
    """The listed files, and the unlisted ones that must be read, may have to be, or are set aside."""
    sources: dict[str, SourceFile | None] = {source.url: source for source in request.sources}
    listed = set(sources)

    def differs(source: SourceFile) -> bool:
        return (sources.get(source.url) or source).stamp != source.stamp

    altered = [task for task in plan.tasks if any(differs(s) for file in task.files for s in _places(file))]
    files = [file for task in (*unfinished, *altered) for file in task.files]
    wanted = [source for file in files for source in _places(file)]
    wanted += [] if request.redo_changed else [bad.source for bad in plan.set_aside]
    unlisted = {source.url: source for source in wanted if source.url not in listed}
    sources |= zip(unlisted, in_parallel(listed_again, list(unlisted.values())), strict=True)
    return _CurrentFiles(sources, listed, {copy.url for file in files for copy in file.copies} - listed)


def _is_still_bad(bad: BadFile, current: _CurrentFiles) -> bool:
    """Only faults that may lie deep in a file are remembered. The others take a glance to find again."""
    now = current.sources.get(bad.source.url)
    if now is None or now.stamp != bad.source.stamp or bad.fault in PASSING_FAULTS:
        return False
    if now.url not in current.listed:
        return True
    return now.format == bad.source.format and (
        bad.fault == "damaged" or (bad.fault == "wrong-encoding" and now.encoding == bad.source.encoding)
    )


_CHANGED, _GONE, _REPARTITIONED = (
    "has changed",
    "is gone and unfinished",
    "has moved to another Hive partition",
)
_REMEDIES = {
    _CHANGED: "add --redo-changed to replace its results, or use another folder",
    _GONE: "put it back, name its new place as an input, or add --redo-changed to give it up",
    _REPARTITIONED: "add --redo-changed to replace its results, or use another folder",
}


def _stale_files(
    tracked: Mapping[str, TrackedFile],
    unfinished: Iterable[ReadTask],
    repartitioned: Iterable[TrackedFile],
    current: _CurrentFiles,
) -> dict[str, str]:
    """By label, what has happened to each file whose results cannot stay."""
    missing = {label: file.planned.source for label, file in tracked.items() if not file.places}
    stale = {file.label: _GONE for task in unfinished for file in task.files if file.label in missing}
    moved = [file.planned for file in repartitioned if not file.places]
    for file, is_there in zip(moved, in_parallel(_is_in_place, moved), strict=True):
        if not is_there:
            stale[file.label] = _REPARTITIONED
    return stale | {label: _CHANGED for label, source in missing.items() if current.sources.get(source.url)}


def _is_in_place(file: PlannedFile) -> bool:
    return listed_again(file.source) == file.source


def _to_read_otherwise(
    tracked: Mapping[str, TrackedFile], current: _CurrentFiles, request: ReplanRequest
) -> dict[str, PlannedFile]:
    """The files that were read in another encoding or format than the command now names, and wrongly."""
    files = (file.located for file in tracked.values() if file.places)
    return {
        file.label: file.model_copy(update={"source": source})
        for file in files
        if (source := current.sources[file.source.url])
        and source.url in current.listed
        and reads_otherwise(file, source, request.options)
    }


def _carry_over(
    retired: Iterable[ReadTask], tracked: Mapping[str, TrackedFile], stale: Mapping[str, str], output: str
) -> dict[str, PlannedFile]:
    """The sound files of these tasks. Small ones share parts, so one that is gone would lose results."""
    carried = {}
    for task in retired:
        lost = []
        for label in (file.label for file in task.files):
            file = tracked[label]
            if file.places or (label not in stale and _is_in_place(file.planned)):
                carried[label] = file.located
            elif stale.get(label, _GONE) == _GONE and file.is_read and file.has_results:
                lost.append(file.planned.source.url)
        if lost:
            raise MorphrayError(
                f"parts must be made again that hold the results of files that are gone ({some_of(lost)}): "
                f"put them back, or give them up by deleting {output}/{task.prefix}* "
                "and adding --redo-changed"
            )
    return carried


def _refuse_stale(stale: Mapping[str, str], tracked: Mapping[str, TrackedFile], output: str) -> None:
    """A file that changes before any of it is annotated is simply taken as it is now."""
    urls: defaultdict[str, list[str]] = defaultdict(list)
    for label, event in stale.items():
        source = tracked[label].planned.source
        if tracked[label].has_results or (event == _GONE and source.size):
            urls[event].append(source.url)
    if urls:
        events = "; ".join(f"{some_of(sorted(urls[event]))} {event}: {_REMEDIES[event]}" for event in urls)
        raise MorphrayError(f"since {output} was begun, {events}")
