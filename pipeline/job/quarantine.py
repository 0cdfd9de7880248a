"""Finding the documents that make a unit fail, and only those."""

from collections.abc import Callable
from typing import TypeVar

from morphray.models.base.errors import MorphrayError
from morphray.pipeline.job.isolation import CallFailedError

T = TypeVar("T")
_TRIES = 3
_MOST_CULPRITS = 20
"""More than this, if they are also most of the documents tried, point to the model or the machine."""


def without_culprits(
    process: Callable[[list[int]], T], n_documents: int, check_health: Callable[[], object]
) -> tuple[T, dict[int, CallFailedError]]:
    """Process the documents with these numbers, less any that fail alone, twice, while all else is well."""
    culprits: dict[int, CallFailedError] = {}

    def failure(rows: list[int]) -> CallFailedError | None:
        try:
            process(rows)
        except CallFailedError as error:
            return error
        return None

    def search(rows: list[int]) -> None:
        """Among documents that have just failed together."""
        if len(rows) > 1:
            for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]):
                if failure(half):
                    search(half)
        elif rows:
            check_health()
            if error := failure(rows):
                culprits[rows[0]] = error
                if len(culprits) > max(_MOST_CULPRITS, rows[0] / 2):
                    raise error

    try:
        for _ in range(_TRIES):
            rows = [row for row in range(n_documents) if row not in culprits]
            try:
                return process(rows), culprits
            except CallFailedError:
                search(rows)
        return process([row for row in range(n_documents) if row not in culprits]), culprits
    except CallFailedError as error:
        raise MorphrayError(
            f"annotating keeps failing, and no single document is the cause ({error.detail}): "
            "check the machine's memory and the model, and run the same command to resume"
        ) from None
