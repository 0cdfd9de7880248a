"""The sentences that a teacher is to label."""

from collections.abc import Iterator, Sequence

from morphray.models.errors import MorphrayError
from morphray.models.taggers.windows import LONGEST
from morphray.pipeline import corpus
from morphray.pipeline.languages import load_language
from morphray.pipeline.segmenter import Segmenter

Shard = list[list[str]]

_SHARD_WORDS = 50_000
_SENTENCES_PER_DOCUMENT = 40
"""A teacher's time is better spent on many documents than on a few long ones."""


def shards(urls: Sequence[str], lang: str, n_words: int) -> Iterator[Shard]:
    """About `n_words` of distinct sentences. Asking for more later gives the same shards and others."""
    shard: Shard = []
    in_shard = total = 0
    for sentence in _sentences(urls, lang):
        shard.append(sentence)
        in_shard += len(sentence)
        total += len(sentence)
        if in_shard >= min(_SHARD_WORDS, n_words):
            yield shard
            if total >= n_words:
                return
            shard, in_shard = [], 0
    if not total:
        raise MorphrayError("the unlabelled files hold no sentences")
    if shard:
        yield shard


def _sentences(urls: Sequence[str], lang: str) -> Iterator[list[str]]:
    segmenter = Segmenter(load_language(lang).segmenter)
    options = corpus.ReadOptions()
    sources = corpus.discover(urls, options).sources
    layout = corpus.infer_layout(sources, options)
    seen: set[tuple[str, ...]] = set()
    for task in corpus.Plan().extended(sources, options).pending(frozenset()):
        for unit in corpus.read_units(task, options, frozenset()):
            texts = corpus.parse(unit, layout, options).documents["text"].combine_chunks()
            for document in segmenter(texts).to_tokens():
                sentences = document.values
                for sentence in sentences[:: len(sentences) // _SENTENCES_PER_DOCUMENT + 1]:
                    forms = tuple(sentence.values.field("form").to_pylist())
                    if len(forms) <= LONGEST and forms not in seen:
                        seen.add(forms)
                        yield list(forms)
