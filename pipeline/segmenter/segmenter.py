"""Documents in, sentences of words out."""

from importlib.resources import files

import numpy as np
import pyarrow as pa

from morphray.pipeline.segmenter.config import SegmenterConfig
from morphray.pipeline.segmenter.draft import Rules
from morphray.pipeline.segmenter.joins import apostrophes, truncated
from morphray.pipeline.segmenter.scorer import Scorer
from morphray.pipeline.segmenter.words import Contractions, to_segments
from morphray.pipeline.segments import TOKENS, Segments


class Segmenter:
    def __init__(self, config: SegmenterConfig) -> None:
        self._rules = Rules(config)
        self._contractions = Contractions(config.contractions)
        self._split_final_stop = config.split_final_stop
        self._scorer = None
        if config.scorer:
            with files("morphray.configs").joinpath("boundaries", config.scorer).open("rb") as file:
                self._scorer = Scorer.load(file)

    def __call__(self, texts: pa.StringArray) -> Segments:
        if not len(texts):
            return Segments.from_tokens(pa.array([], TOKENS))
        draft = self._rules(texts)
        if self._scorer:
            draft = self._scorer.revise(draft)
        joined = draft.owned & ~(np.roll(draft.starts, -1) & self._split_final_stop)
        joined[apostrophes(draft.context)] = joined[truncated(draft.context)] = True
        joined &= ~draft.starts
        return to_segments(draft.tokens, draft.starts[:-1], joined[:-1], self._contractions.find(draft))
