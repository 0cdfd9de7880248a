"""Documents in, sentences of words out."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.batch import Ints
from morphray.pipeline.segmenter.boundaries import Boundaries, find_boundaries
from morphray.pipeline.segmenter.chunks import Chunks
from morphray.pipeline.segmenter.config import SegmenterConfig
from morphray.pipeline.segmenter.context import Context
from morphray.pipeline.segmenter.joins import Stops, apostrophes, read_stops, truncated
from morphray.pipeline.segmenter.kinds import Classifier
from morphray.pipeline.segmenter.lines import unwrap
from morphray.pipeline.segmenter.tokens import Tokeniser, Tokens
from morphray.pipeline.segmenter.words import Contractions, to_segments
from morphray.pipeline.segments import TOKENS, Segments


@dataclass(frozen=True)
class Draft:
    """What the rules make of some documents."""

    tokens: Tokens
    skeletons: pa.StringArray  # [forms]
    context: Context
    stops: Stops
    boundaries: Boundaries


class Segmenter:
    def __init__(self, config: SegmenterConfig) -> None:
        self._config = config
        self._tokenise = Tokeniser(config)
        self._classify = Classifier(config)
        self._contractions = Contractions(config.contractions)

    def __call__(self, texts: pa.StringArray) -> Segments:
        if not len(texts):
            return Segments.from_tokens(pa.array([], TOKENS))
        draft = self.draft(texts)
        context, starts = draft.context, draft.boundaries.starts
        joined = draft.stops.owned.copy()
        if self._config.split_final_stop:
            joined &= ~np.roll(starts, -1)
        joined[apostrophes(context)] = joined[truncated(context)] = True
        contracted = self._contractions.find(draft.tokens, draft.skeletons, context)
        return to_segments(draft.tokens, starts[:-1], (joined & ~starts)[:-1], contracted)

    def draft(self, texts: pa.StringArray) -> Draft:
        tokens = self._tokenise(Chunks.of(texts))
        skeletons, form_kinds = self._classify(tokens.forms)
        kinds = form_kinds[tokens.ids]
        widths: Ints = pc.utf8_length(skeletons).to_numpy()[tokens.ids]
        context = Context(kinds, unwrap(tokens.gaps, kinds, widths))
        stops = read_stops(context)
        return Draft(tokens, skeletons, context, stops, find_boundaries(context, stops))
