"""The one place that starts Ray or attaches to it."""

from morphray.pipeline.runtime.session import is_embedded, ray_session

__all__ = ["is_embedded", "ray_session"]
