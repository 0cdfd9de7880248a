"""Time a peer on one core: python benchmarks/peers.py NAME SAMPLE.json [MODEL]

Prints the seconds that the sample took once the peer was running. It does not import morphray, so each peer
can have an environment of its own.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

Peer = Callable[[list[str]], None]


def estnltk() -> Peer:
    from estnltk import Text
    from estnltk.taggers import SentenceTokenizer
    from nltk.tokenize.punkt import PunktSentenceTokenizer

    # The default splitter is the same algorithm, with parameters that it would download.
    splitter = SentenceTokenizer(base_sentence_tokenizer=PunktSentenceTokenizer())

    def annotate(texts: list[str]) -> None:
        for text in texts:
            splitter.tag(Text(text).tag_layer(["words"])).tag_layer(["morph_analysis"])

    return annotate


def spacy(model: str = "de_core_news_sm") -> Peer:
    import spacy

    nlp = spacy.load(model, exclude=["parser", "ner"])
    nlp.enable_pipe("senter")

    def annotate(texts: list[str]) -> None:
        for _ in nlp.pipe(texts, batch_size=4):
            pass

    return annotate


def udpipe(model: str) -> Peer:
    from ufal.udpipe import Model, Pipeline

    loaded = Model.load(model)

    def annotate(texts: list[str]) -> None:
        pipeline = Pipeline(loaded, "tokenize", Pipeline.DEFAULT, Pipeline.NONE, "conllu")
        for text in texts:
            pipeline.process(text)

    return annotate


PEERS: dict[str, Callable[..., Peer]] = {"estnltk": estnltk, "spacy": spacy, "udpipe": udpipe}

if __name__ == "__main__":
    name, sample, *model = sys.argv[1:]
    texts = json.loads(Path(sample).read_bytes())
    peer = PEERS[name](*model)
    peer([texts[0][:1000]])
    started = time.perf_counter()
    peer(texts)
    print(time.perf_counter() - started)
