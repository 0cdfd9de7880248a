"""The job's two stages, from Arrow to Arrow. They know nothing of Ray."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import bounds_of
from morphray.models.base.errors import MorphrayError
from morphray.models.config import ModelConfig
from morphray.models.data.batch import Batch
from morphray.pipeline.analysed import Analysed
from morphray.pipeline.analysers.hints import Hints
from morphray.pipeline.languages import load_language
from morphray.pipeline.schema import build_column
from morphray.pipeline.segmenter import Segmenter
from morphray.pipeline.segments import Segments

_FEWEST_WORDS_TO_JUDGE = 30
_LOWEST_SHARE_OF_COMMON_WORDS = 0.03


class Analyse:
    """Segments documents and analyses their types, for the model in `folder`."""

    def __init__(self, folder: Path) -> None:
        config = ModelConfig.load(folder)
        self._segmenter = Segmenter(load_language(config.lang).segmenter)
        self._hints = Hints(config.analyser, folder)

    def __call__(self, texts: pa.Array, tokens: pa.Array | None = None) -> pa.RecordBatch:
        """`tokens`, of type TOKENS, is kept for the documents where it is not null."""
        if tokens is None:
            segments = self._segmenter(texts)
        else:
            found = self._segmenter(pc.if_else(tokens.is_null(), texts, "")).to_tokens()
            segments = Segments.from_tokens(pc.coalesce(tokens, found))
        written = Batch.unanalysed(segments.forms, segments.words, segments.sentence_bounds)
        return Analysed(segments, self._hints(written)).to_arrow()


class Tag:
    """Tags and lemmatizes what `Analyse` gave, and returns the `sentences` of each document."""

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        import torch  # the CPU pool does without

        from morphray.models.model import Model

        try:
            torch.empty(0, device=device)
        except (RuntimeError, AssertionError, ImportError):  # each backend fails in its own way
            usable = "'cpu' or 'cuda'" if torch.cuda.is_available() else "'cpu', as it finds no CUDA GPU"
            raise MorphrayError(f"torch cannot use the device {device!r}: give {usable}") from None
        self._model = Model.load(folder, device)

    def __call__(self, row: pa.RecordBatch | pa.Table) -> pa.ListArray:
        analysed = Analysed.from_arrow(row)
        columns = self._model.annotate(analysed.batch).columns
        return build_column(analysed.segments, pa.record_batch(columns, schema=self._model.word_schema))


def count_foreign(row: pa.RecordBatch | pa.Table, lang: str) -> int:
    """How many of the analysed documents are long and yet all but lack the language's commonest words."""
    analysed, common_words = Analysed.from_arrow(row), load_language(lang).common_words
    if not common_words:
        return 0
    batch = analysed.batch
    bounds = batch.bounds[analysed.segments.document_bounds]
    is_common = pc.is_in(pc.utf8_lower(batch.forms), pa.array(common_words))
    n_words, n_common = (
        np.diff(bounds_of(np.asarray(counts)[batch.words])[bounds])
        for counts in (pc.utf8_is_alpha(batch.forms), is_common)
    )
    return int(
        np.sum((n_words >= _FEWEST_WORDS_TO_JUDGE) & (n_common < _LOWEST_SHARE_OF_COMMON_WORDS * n_words))
    )
