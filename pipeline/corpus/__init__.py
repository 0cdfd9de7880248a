"""Corpora in: from files to work units to documents, without Ray.

    listing = discover(inputs, options, exclude=[output])    # on the driver
    layout = infer_layout(listing.sources, options)          # once; stored with the output
    refuse_misread(listing.sources, layout, options)         # before anything is written
    plan = Plan().extended(listing.sources, options)         # stored too, and extended by each rerun
    for task in plan.pending(finished):
        for unit in read_units(task, options, finished):     # on any worker; cuts bytes only
            parsed = parse(unit, layout, options)            # on any other worker

`ReadOptions`, `Source`, `Skipped`, `Layout`, `Task` and `Plan` are `Settings`, and so go to JSON and back.
A bad document becomes a `Reject`, and a file without documents is `Skipped`. A bad file raises
`BadFileError`, which names it and its kind of fault. Storage that fails raises `SourceUnavailableError`,
after which the same call may be tried again. `formats` has the table of formats.
"""

from morphray.models.base.files import SourceUnavailableError
from morphray.pipeline.corpus.discovery import Listing, discover
from morphray.pipeline.corpus.layout import Layout, infer_layout
from morphray.pipeline.corpus.options import ReadOptions
from morphray.pipeline.corpus.parsing import Parsed, parse
from morphray.pipeline.corpus.plan import Plan, Task
from morphray.pipeline.corpus.rejects import BadFileError, Reject, Skipped
from morphray.pipeline.corpus.sources import Source
from morphray.pipeline.corpus.trial import refuse_misread
from morphray.pipeline.corpus.units import Unit, read_units

__all__ = [
    "BadFileError",
    "Layout",
    "Listing",
    "Parsed",
    "Plan",
    "ReadOptions",
    "Reject",
    "Skipped",
    "Source",
    "SourceUnavailableError",
    "Task",
    "Unit",
    "discover",
    "infer_layout",
    "parse",
    "read_units",
    "refuse_misread",
]
