"""Vabamorf, the Estonian analyser, with its guesser and proper names on."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from morphray.models.data.batch import Analysis
from morphray.pipeline.analysers.base import FormAnalyser

_UNINFLECTED_VERBS = ("ei", "ära")


class Vabamorf(FormAnalyser):
    """All analyses of a form. Each form is analysed alone, as Vabamorf would join some neighbours."""

    def __init__(self, stored: Mapping[str, str] | None = None) -> None:
        super().__init__(stored)
        self._native = load_native()

    def analyse(self, form: str) -> Iterable[Analysis]:
        found = call_native(self._native, [form], disambiguate=False)
        return convert(form, found[0][1]) if len(found) == 1 else ()


def lemma_of(root: str, pos: str) -> str:
    """A verb's lemma is its infinitive in `ma`."""
    return root + "ma" if pos == "V" and root not in _UNINFLECTED_VERBS else root


def load_native() -> Any:
    """The compiled analyser under EstNLTK's wrapper, which builds much that is of no use here."""
    from estnltk.vabamorf.morf import Vabamorf  # seconds to import, and only Estonian needs it

    return Vabamorf.instance()._morf


def call_native(native: Any, forms: list[str], disambiguate: bool) -> Sequence[Any]:
    """Pairs of a form and its native analyses. Neighbours may be joined, and a failure gives none."""
    try:
        # guess, phonetic marks, proper names, stems
        found: Sequence[Any] = native.analyze(forms, disambiguate, True, False, True, False)
    except RuntimeError:  # analyses are only hints: a form that Vabamorf cannot take is tagged without
        return ()
    return found


def convert(form: str, native_analyses: Iterable[Any]) -> Iterable[Analysis]:
    analyses: dict[Analysis, None] = {}
    for native in native_analyses:
        root, pos = _root(form, native), native.partofspeech
        tag = ":".join([pos, *native.form.split()])
        analyses[Analysis(lemma_of(root, pos), tag, root, native.ending, native.clitic)] = None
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
