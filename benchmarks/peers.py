"""Run a peer on one core: python benchmarks/peers.py NAME [MODEL] < request.json

The request has `texts` to time once the peer is running, and `sentences` of words to tag. This does not
import morphray, so each peer can have an environment of its own.
"""

import json
import sys
import time
from collections.abc import Iterator

Labels = Iterator[tuple[str | None, str]]
"""Each word's UPOS, if the peer has those, and its lemma."""


class EstNltk:
    def __init__(self) -> None:
        from estnltk.taggers import SentenceTokenizer
        from nltk.tokenize.punkt import PunktSentenceTokenizer

        # The default splitter is the same algorithm, with parameters that it would download.
        self._splitter = SentenceTokenizer(base_sentence_tokenizer=PunktSentenceTokenizer())

    def annotate(self, texts: list[str]) -> None:
        from estnltk import Text

        for text in texts:
            self._splitter.tag(Text(text).tag_layer(["words"])).tag_layer(["morph_analysis"])

    def label(self, words: list[str]) -> Labels:
        from estnltk.vabamorf.morf import Vabamorf

        for word, found in zip(words, Vabamorf.instance().analyze(words), strict=True):
            yield None, found["analysis"][0]["lemma"] if found["analysis"] else word


class Spacy:
    def __init__(self, model: str = "de_core_news_sm") -> None:
        import spacy

        self._nlp = spacy.load(model, exclude=["parser", "ner"])
        self._nlp.enable_pipe("senter")

    def annotate(self, texts: list[str]) -> None:
        for _ in self._nlp.pipe(texts, batch_size=4):
            pass

    def label(self, words: list[str]) -> Labels:
        from spacy.tokens import Doc

        return ((token.pos_, token.lemma_) for token in self._nlp(Doc(self._nlp.vocab, words)))


class UdPipe:
    def __init__(self, model: str) -> None:
        from ufal.udpipe import Model, Pipeline

        self._model = Model.load(model)
        self._raw, self._given = (
            Pipeline(self._model, reader, Pipeline.DEFAULT, Pipeline.NONE, "conllu")
            for reader in ("tokenize", "vertical")
        )

    def annotate(self, texts: list[str]) -> None:
        for text in texts:
            self._raw.process(text)

    def label(self, words: list[str]) -> Labels:
        rows = (line.split("\t") for line in self._given.process("\n".join(words)).split("\n"))
        return ((row[3], row[2]) for row in rows if row[0].isdigit())


PEERS = {"estnltk": EstNltk, "spacy": Spacy, "udpipe": UdPipe}

if __name__ == "__main__":
    name, *model = sys.argv[1:]
    request, peer = json.load(sys.stdin), PEERS[name](*model)
    peer.annotate([request["texts"][0][:1000]])
    started = time.perf_counter()
    peer.annotate(request["texts"])
    seconds = time.perf_counter() - started
    labels = [label for words in request["sentences"] for label in peer.label(words)]
    json.dump({"seconds": seconds, "labels": labels}, sys.stdout)
