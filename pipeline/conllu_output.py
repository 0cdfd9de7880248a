"""Annotated sentences as CoNLL-U."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from morphray.models import conllu
from morphray.pipeline.sentences import Sentence, Word


def to_conllu(text: str, sentences: Iterable[Sentence], offset: int = 0) -> Iterator[conllu.Sentence]:
    """The sentences of `text`, which starts `offset` code points into its input."""
    for sentence in sentences:
        rows: list[list[str]] = []
        first = 1
        for (start, end), group in groupby(sentence["words"], lambda word: (word["start"], word["end"])):
            token = [[str(n), *_columns(word), "_", "_", "_", "_"] for n, word in enumerate(group, first)]
            first += len(token)
            if len(token) > 1:
                token.insert(0, [f"{token[0][0]}-{token[-1][0]}", text[start:end], *["_"] * 8])
            glue = "SpaceAfter=No|" if text[end : end + 1].strip() else ""
            token[0][conllu.MISC] = f"{glue}TokenRange={offset + start}:{offset + end}"
            rows += token
        block = conllu.Sentence([], rows)
        block.comments.append(f"# text = {block.text()}")
        yield block


def relabel(block: conllu.Sentence, sentence: Sentence) -> None:
    """Replace the lemmas and tags of a block by those that its words were given."""
    for row, word in zip(block.words, sentence["words"], strict=True):
        row[conllu.LEMMA : conllu.HEAD] = _columns(word)[1:]


def _columns(word: Word) -> list[str]:
    return [word["form"], word["lemma_marked"], word["upos"], word["xpos"], word["feats"]]
