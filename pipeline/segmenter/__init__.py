"""Documents in; sentences and words out, in the conventions of Universal Dependencies."""

from morphray.pipeline.segmenter.segmenter import Segmenter

__all__ = ["Segmenter"]
