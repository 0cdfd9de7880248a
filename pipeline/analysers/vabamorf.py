"""Vabamorf, the Estonian analyser, with its guesser and proper names on."""

import os
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

from morphray.models.data.batch import Analysis
from morphray.pipeline.analysers.base import FormAnalyser

STANDARD_LEXICON = "2020-01-22_sp"
_EXTENSION = "estnltk.vabamorf._vabamorf"
_UNINFLECTED_VERBS = ("ei", "ära")


class Vabamorf(FormAnalyser):
    """All analyses of a form. Each form is analysed alone, as Vabamorf would join some neighbours."""

    lexicon = STANDARD_LEXICON

    def analyse(self, form: str) -> Iterable[Analysis]:
        return self.look_up(form, guess=True)

    def lists(self, form: str) -> bool:
        return bool(self.look_up(form))

    def look_up(self, form: str, guess: bool = False) -> list[Analysis]:
        """What the lexicon has for a form. With `guess`, also its readings as a name or an unknown word."""
        found = call_native(load_native(self.lexicon), [form], disambiguate=False, guess=guess)
        return convert(form, found[0][1]) if len(found) == 1 else []


def lemma_of(root: str, pos: str) -> str:
    """A verb's lemma is its infinitive in `ma`."""
    return root + "ma" if pos == "V" and root not in _UNINFLECTED_VERBS else root


@cache
def load_native(lexicon: str = STANDARD_LEXICON) -> Any:
    extension = _extension()
    folder = Path(extension.__file__).parent / "dct" / lexicon
    return extension.Vabamorf(str(folder / "et.dct"), str(folder / "et3.dct"))


# A forked process must not share its parent's analyser, which seeks in open files.
os.register_at_fork(after_in_child=load_native.cache_clear)


def _extension() -> Any:
    """The compiled analyser alone, since the rest of EstNLTK takes seconds to import.

    Only on Linux does it work without being started by its package.
    """
    if sys.platform == "linux" and _EXTENSION not in sys.modules:
        package: Any = find_spec("estnltk")
        spec: Any = PathFinder.find_spec(_EXTENSION, [str(Path(package.origin).with_name("vabamorf"))])
        spec.loader.exec_module(module := module_from_spec(spec))
        sys.modules[_EXTENSION] = module
    return import_module(_EXTENSION)


def call_native(native: Any, forms: list[str], disambiguate: bool, guess: bool = True) -> Sequence[Any]:
    """Pairs of a form and its native analyses. Neighbours may be joined, and a failure gives none."""
    try:
        # guess, phonetic marks, proper names, stems
        found: Sequence[Any] = native.analyze(forms, disambiguate, guess, False, guess, False)
    except RuntimeError:  # analyses are only hints: a form that Vabamorf cannot take is tagged without
        return ()
    return found


def convert(form: str, native_analyses: Iterable[Any]) -> list[Analysis]:
    analyses: dict[Analysis, None] = {}
    for native in native_analyses:
        root, pos = native.root if form.isalnum() else _root(form, native), native.partofspeech
        tag = _tag(pos, native.form)
        analyses[Analysis(lemma_of(root, pos), tag, root, native.ending, native.clitic)] = None
    return list(analyses)


@cache
def _tag(pos: str, categories: str) -> str:
    return ":".join([pos, *categories.split()])


def _root(form: str, native: Any) -> str:
    """Vabamorf drops and replaces punctuation (`<p>` gives `p`), but a root keeps what the form has."""
    root: str = native.root
    if "'" in form:
        root = root.replace("’", "'")
    if all(character.isalnum() or character in "-.'’" or character in root for character in form):
        return root
    return form.removesuffix(native.ending + native.clitic).removesuffix("-") or form
