"""Vabamorf, the Estonian analyser, with its guesser and proper names on."""

from collections.abc import Iterable, Mapping
from typing import Any

from morphray.models.batch import Analysis
from morphray.pipeline.analysers.base import FormAnalyser

_PARTICLE_VERBS = ("ei", "ära")


class Vabamorf(FormAnalyser):
    """All analyses of a form. Each form is analysed alone, as Vabamorf would join some neighbours."""

    def __init__(self, stored: Mapping[str, str] | None = None) -> None:
        super().__init__(stored)
        self._native = _native()

    def analyse(self, form: str) -> Iterable[Analysis]:
        try:
            # disambiguate, guess, phonetic marks, proper names, stems
            found = self._native.analyze([form], False, True, False, True, False)
        except RuntimeError:  # analyses are only hints: a form that Vabamorf cannot take is tagged without
            return ()
        return _convert(form, found[0][1]) if len(found) == 1 else ()


def _native() -> Any:
    """The compiled analyser under EstNLTK's wrapper, which builds much that is of no use here."""
    from estnltk.vabamorf.morf import Vabamorf  # seconds to import, and only Estonian needs it

    return Vabamorf.instance()._morf


def _convert(form: str, native_analyses: Iterable[Any]) -> Iterable[Analysis]:
    analyses: dict[Analysis, None] = {}
    for native in native_analyses:
        root, pos = _root(form, native), native.partofspeech
        lemma = root + "ma" if pos == "V" and root not in _PARTICLE_VERBS else root
        tag = ":".join([pos, *native.form.split()])
        analyses[Analysis(lemma, tag, root, native.ending, native.clitic)] = None
    return analyses


def _root(form: str, native: Any) -> str:
    """Vabamorf drops and replaces punctuation (`<p>` gives `p`), but a root keeps what the form has."""
    root: str = native.root
    if form.isalnum():
        return root
    if "'" in form:
        root = root.replace("’", "'")
    if all(character.isalnum() or character in "-.'’" or character in root for character in form):
        return root
    return form.removesuffix(native.ending + native.clitic).removesuffix("-") or form
