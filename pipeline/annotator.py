"""The whole pipeline in one process, without Ray."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from morphray.models.errors import MorphrayError
from morphray.models.store import locate
from morphray.pipeline.segments import TOKENS
from morphray.pipeline.sentences import Sentence
from morphray.pipeline.stages import Analyse, Tag


class Annotator:
    """Annotates strings, or sentences that are already cut into words.

    >>> [word["lemma"] for word in Annotator("et")("Koerad hauguvad.")[0]["words"]]
    ['koer', 'haukuma', '.']
    """

    def __init__(self, lang: str, model: str | None = None, device: str = "cpu") -> None:
        folder = locate(lang, model)
        self._analyse, self._tag = Analyse(folder), Tag(folder, device)

    def __call__(self, text: str) -> list[Sentence]:
        return self.many([text])[0]

    def many(self, texts: Iterable[str]) -> list[list[Sentence]]:
        """The sentences of each text. One call for many texts is much faster than a call for each."""
        documents: list[list[Sentence]] = self._tag(self._analyse(pa.array(texts, pa.string()))).to_pylist()
        return documents

    def words(self, sentences: Iterable[Sequence[str]]) -> list[Sentence]:
        """Keep the given words. Offsets count as if all of them were joined by single spaces."""
        tokens = []
        end = -1
        for sentence in sentences:
            if isinstance(sentence, str) or not sentence or not all(sentence):
                raise MorphrayError("each sentence must be a list of one or more words, none of them empty")
            tokens.append([(form, end + 1, end := end + 1 + len(form)) for form in sentence])
        found: list[Sentence] = self._tag(self._analyse(pa.array([""]), pa.array([tokens], TOKENS)))[
            0
        ].as_py()
        return found
