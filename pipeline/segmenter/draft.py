"""What the rules make of some documents."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from morphray.pipeline.segmenter.boundaries import find_starts, find_trailing
from morphray.pipeline.segmenter.chunks import Chunks, Mask
from morphray.pipeline.segmenter.config import SegmenterConfig
from morphray.pipeline.segmenter.context import Context
from morphray.pipeline.segmenter.joins import read_stops
from morphray.pipeline.segmenter.kinds import Classifier
from morphray.pipeline.segmenter.lines import unwrap
from morphray.pipeline.segmenter.tokens import Tokeniser, Tokens


@dataclass(frozen=True)
class Draft:
    tokens: Tokens
    skeletons: pa.StringArray  # [forms]
    context: Context
    owned: Mask  # [tokens + 1]: the stop of an abbreviation or an ordinal
    trailing: Mask  # [tokens + 1]: stays with what it follows, as a closing quote does
    starts: Mask  # [tokens + 1]: starts a sentence


class Rules:
    def __init__(self, config: SegmenterConfig) -> None:
        self._tokenise = Tokeniser(config)
        self._classify = Classifier(config)

    def __call__(self, texts: pa.StringArray) -> Draft:
        tokens = self._tokenise(Chunks.of(texts))
        skeletons, form_kinds = self._classify(tokens.forms)
        kinds = form_kinds[tokens.ids]
        widths = pc.utf8_length(skeletons).to_numpy()[tokens.ids]
        context = Context(kinds, unwrap(tokens.gaps, kinds, widths))
        owned, final = read_stops(context)
        trailing = find_trailing(context)
        return Draft(tokens, skeletons, context, owned, trailing, find_starts(context, final, trailing))
