"""Gives forms the analyses that a model takes as hints."""

from dataclasses import replace
from pathlib import Path
from threading import Lock

import pyarrow.compute as pc

from morphray.models.config import LEXICON_FILE, AnalyserKind
from morphray.models.data.batch import Batch
from morphray.models.data.labels import LabelledBatch
from morphray.pipeline.analysers.base import Analyser
from morphray.pipeline.analysers.disambiguator import Disambiguator
from morphray.pipeline.analysers.lexicon import LexiconAnalyser
from morphray.pipeline.analysers.stored import load_analyses
from morphray.pipeline.analysers.vabamorf import Vabamorf
from morphray.pipeline.normalising import normalise

_STARTING = Lock()
"""EstNLTK's one Vabamorf is found half made by a thread that asks while another is making it."""


class TypeAnalyser:
    """Turns forms as written into types: normalised and analysed."""

    def __init__(self, kind: AnalyserKind, folder: Path) -> None:
        self._analyser: Analyser | None = None
        with _STARTING:
            if kind == "vabamorf":
                self._analyser = Vabamorf(load_analyses(folder))
            elif kind == "vabamorf-disambiguated":
                self._analyser = Disambiguator()
            elif kind == "lexicon":
                self._analyser = LexiconAnalyser(folder / LEXICON_FILE)

    def __call__(self, written: Batch) -> Batch:
        forms = pc.dictionary_encode(normalise(written.forms))
        batch = Batch.unanalysed(forms.dictionary, forms.indices.to_numpy()[written.words], written.bounds)
        return self._analyser(batch) if self._analyser else batch

    def labelled(self, written: LabelledBatch) -> LabelledBatch:
        return replace(written, batch=self(written.batch))
