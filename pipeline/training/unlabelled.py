"""What training takes from unlabelled text: sentences for a teacher, and the commonest forms."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from morphray.models.base.errors import MorphrayError
from morphray.models.taggers.windows import LONGEST
from morphray.pipeline import corpus
from morphray.pipeline.languages import load_language
from morphray.pipeline.normalising import normalise
from morphray.pipeline.segmenter import Segmenter
from morphray.pipeline.segments import Segments

Shard = list[list[str]]

_SHARD_WORDS = 50_000
_SENTENCES_PER_DOCUMENT = 40
"""A teacher's time is better spent on many documents than on a few long ones."""
_WORDS_PER_FORM = 50
"""Counting more text than this for each wanted form would hardly change which are wanted."""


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


def commonest_forms(urls: Sequence[str], lang: str, n_forms: int) -> list[str]:
    """Normalised, and of letters alone, so that no address or number of the text gets into a model."""
    counts: Counter[str] = Counter()
    for segments in _segmented(urls, lang):
        for form, n in zip(normalise(segments.forms).to_pylist(), np.bincount(segments.words), strict=True):
            counts[form] += int(n)
        if counts.total() >= _WORDS_PER_FORM * n_forms:
            break
    return [form for form, n in counts.most_common() if n > 1 and form.isalpha()][:n_forms]


def _sentences(urls: Sequence[str], lang: str) -> Iterator[list[str]]:
    seen: set[tuple[str, ...]] = set()
    for segments in _segmented(urls, lang):
        for document in segments.to_tokens():
            sentences = document.values
            for sentence in sentences[:: len(sentences) // _SENTENCES_PER_DOCUMENT + 1]:
                forms = tuple(sentence.values.field("form").to_pylist())
                if len(forms) <= LONGEST and forms not in seen:
                    seen.add(forms)
                    yield list(forms)


def _segmented(urls: Sequence[str], lang: str) -> Iterator[Segments]:
    segmenter = Segmenter(load_language(lang).segmenter)
    options = corpus.ReadOptions()
    sources = corpus.discover(urls, options).sources
    layout = corpus.infer_layout(sources, options)
    corpus.refuse_misread(sources, layout, options)
    for task in corpus.Plan().extended(sources, options).pending(frozenset()):
        for unit in corpus.read_units(task, options, frozenset()):
            yield segmenter(corpus.parse(unit, layout, options).documents["text"].combine_chunks())
