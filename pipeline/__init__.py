"""Corpora in and out, segmenting, analysers, the stages and the Ray jobs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from morphray.pipeline.annotator import Annotator

__all__ = ["Annotator"]
_MODULES = {"Annotator": "annotator"}


def __getattr__(name: str) -> Any:
    """Import on first use: every process of a job imports this package, and most need little of it."""
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
