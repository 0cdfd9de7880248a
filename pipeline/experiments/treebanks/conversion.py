"""From Tartu's formats to CoNLL-U files of category=value tags, split 80/10/10 by sentence."""

import html
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import fsspec

from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import open_text, storage_errors
from morphray.models.data import conllu
from morphray.models.data.categories import categorise, load_categories
from morphray.models.data.tags import format_feats
from morphray.pipeline.analysers.vabamorf import lemma_of
from morphray.pipeline.experiments.treebanks.formats import READERS, Format, TreebankReading, TreebankToken

PARTS = ("train", "dev", "test")
_ENTITY = re.compile(r"&\w+;")


@dataclass
class ConversionSummary:
    words: dict[str, int] = field(default_factory=dict)
    """In each part."""
    repeated: int = 0
    untagged: int = 0
    """Sentences left out, as they were there before or have a word without a part of speech."""
    unknown: Counter[str] = field(default_factory=Counter)
    """Attributes left out, as they are of no category."""

    def describe(self) -> str:
        sizes = ", ".join(f"{n:,} words of {part}" for part, n in self.words.items())
        unknown = ", ".join(f"{attribute} ({n})" for attribute, n in self.unknown.most_common()) or "none"
        return (
            f"Wrote {sizes}. Sentences left out: {self.repeated:,} repeated, {self.untagged:,} with an "
            f"untagged word. Unknown attributes left out: {unknown}."
        )


class FeatureConverter:
    """Writes a reading's attributes as CoNLL-U features, and counts those that it does not know."""

    def __init__(self) -> None:
        self._table = load_categories("tartu")
        self.unknown: Counter[str] = Counter()

    def __call__(self, reading: TreebankReading) -> str:
        values, unknown = categorise(reading.pos, reading.attributes, self._table)
        self.unknown.update(unknown)
        return format_feats({category: ",".join(sorted(found)) for category, found in values.items()})


def convert(urls: Sequence[str], kind: Format, output: str, seed: int = 1) -> ConversionSummary:
    """Write train.conllu, dev.conllu and test.conllu. No sentence is there twice, and so in two of them."""
    features = FeatureConverter()
    summary = ConversionSummary(unknown=features.unknown)
    blocks: dict[tuple[str, ...], str] = {}
    for sentence in (sentence for url in sorted(urls) for sentence in _read(url, kind)):
        forms = tuple(token.form for token in sentence)
        if not all(token.readings and token.readings[0].pos for token in sentence):
            summary.untagged += 1
        elif forms in blocks:
            summary.repeated += 1
        else:
            blocks[forms] = str(conllu.ConlluSentence([], [*_rows(sentence, features)]))
    if len(blocks) < 10:
        raise MorphrayError(f"a split needs ten different sentences, and the files have {len(blocks)}")
    order = list(blocks)
    random.Random(seed).shuffle(order)
    tenth = len(order) // 10
    for part, chosen in zip(
        PARTS, (order[2 * tenth :], order[:tenth], order[tenth : 2 * tenth]), strict=True
    ):
        url = f"{output}/{part}.conllu"
        with storage_errors(url, "write"), fsspec.open(url, "wt", encoding="utf-8", expand=False) as file:
            file.writelines(blocks[forms] for forms in chosen)
        summary.words[part] = sum(map(len, chosen))
    return summary


def _read(url: str, kind: Format) -> Iterator[list[TreebankToken]]:
    with open_text(url) as lines:
        yield from READERS[kind]((_ENTITY.sub(lambda m: html.unescape(m[0]), line) for line in lines), url)


def _rows(sentence: list[TreebankToken], features: FeatureConverter) -> Iterator[list[str]]:
    """The corpus's own part of speech stands as both UPOS and XPOS. Of several readings the first counts."""
    for number, (form, (reading, *_)) in enumerate(sentence, 1):
        lemma, pos = lemma_of(reading.root, reading.pos), reading.pos
        yield [str(number), form, lemma, pos, pos, features(reading), "_", "_", "_", "_"]
