"""What the segmenter needs to know of a language."""

from morphray.models.settings import Settings


class SegmenterConfig(Settings):
    contractions: dict[str, tuple[str, str]] = {}
