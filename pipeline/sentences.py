"""The output's `sentences` column: its type, and how it is put together."""

from typing import TYPE_CHECKING, NotRequired, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints
from morphray.models.config import AnalyserKind
from morphray.models.data.batch import Batch
from morphray.pipeline.analysed import Analysed

if TYPE_CHECKING:  # the CPU pool does without torch
    from morphray.models.model import Annotation


class VabamorfAnalysis(TypedDict):
    root: str
    ending: str
    clitic: str
    pos: str
    form: str


class Word(TypedDict):
    form: str
    start: int
    end: int
    lemma: str
    upos: str
    xpos: str
    feats: str
    lemma_marked: str
    confidence: float
    vabamorf: NotRequired[VabamorfAnalysis | None]


class Sentence(TypedDict):
    start: int
    end: int
    words: list[Word]


_VABAMORF = pa.struct(dict.fromkeys(VabamorfAnalysis.__annotations__, pa.string()))


def build_column(analysed: Analysed, annotation: "Annotation", analyser: AnalyserKind) -> pa.ListArray:
    """A list of sentences for each document."""
    segments, tagging, lemmas = analysed.segments, annotation.tagging, annotation.lemmas
    upos, xpos, feats = (pa.array([tag[i] for tag in tagging.tags], pa.string()) for i in range(3))
    words = {
        "form": segments.forms.take(segments.words),
        "start": _int32(segments.starts),
        "end": _int32(segments.ends),
        "lemma": lemmas.plain.take(lemmas.words),
        "upos": upos.take(tagging.words),
        "xpos": xpos.take(tagging.words),
        "feats": feats.take(tagging.words),
        "lemma_marked": lemmas.marked.take(lemmas.words),
        # Further digits are noise, and would double the size of the output.
        "confidence": pa.array(np.round(tagging.confidence, 2)),
    }
    if analyser.startswith("vabamorf"):
        words["vabamorf"] = _vabamorf(analysed.batch, annotation.analyses)
    bounds = segments.sentence_bounds
    sentences = {
        "start": _int32(segments.starts[bounds[:-1]]),
        "end": _int32(segments.ends[bounds[1:] - 1]),
        "words": _lists(bounds, words),
    }
    return _lists(segments.document_bounds, sentences)


def _vabamorf(batch: Batch, chosen: Ints) -> pa.StructArray:
    analyses = batch.analyses.flatten()
    tags = pc.dictionary_encode(analyses.field("tags"))
    parts = [tag.split(":") for tag in tags.dictionary.to_pylist()]
    pos = pa.array([part[0] for part in parts], pa.string()).take(tags.indices)
    form = pa.array([" ".join(part[1:]) for part in parts], pa.string()).take(tags.indices)
    columns = [analyses.field("root"), analyses.field("ending"), analyses.field("clitic"), pos, form]
    return pa.StructArray.from_arrays(columns, type=_VABAMORF).take(pa.array(chosen, mask=chosen < 0))


def _lists(bounds: Ints, columns: dict[str, pa.Array]) -> pa.ListArray:
    return pa.ListArray.from_arrays(
        _int32(bounds), pa.StructArray.from_arrays(columns.values(), list(columns))
    )


def _int32(values: Ints) -> pa.Int32Array:
    return pa.array(values, pa.int32())
