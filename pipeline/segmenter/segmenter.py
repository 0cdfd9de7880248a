"""Documents in, sentences of words out."""

import re

import pyarrow as pa

from morphray.pipeline.segmenter.config import SegmenterConfig
from morphray.pipeline.segments import TOKENS, Segments

_TOKEN = re.compile(r"\d+(?:[.,:]\d+)+|\d{1,2}\.(?= \w)|[\w\xad]+(?:[-:][\w\xad]+)*-?|\.+|\S")


class Segmenter:
    def __init__(self, config: SegmenterConfig) -> None:
        self._config = config

    def __call__(self, texts: pa.StringArray) -> Segments:
        documents = []
        for text in texts.to_pylist():
            sentences: list[list[tuple[str, int, int]]] = []
            last, end = ".", 0
            for match in _TOKEN.finditer(text):
                form = match[0]
                if not sentences or (last in ".!?" and form[0].isupper()) or "\n" in text[end : match.start()]:
                    sentences.append([])
                sentences[-1] += [(word, *match.span()) for word in self._config.contractions.get(form, [form])]
                last, end = form, match.end()
            documents.append(sentences)
        return Segments.from_tokens(pa.array(documents, TOKENS))
