"""A treebank with predicted tags in place of its own, which are kept beside them."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from morphray.models.data.conllu import HEAD, MISC, UPOS, ConlluSentence
from morphray.models.data.tags import Tag

Tagged = tuple[ConlluSentence, int | None, Sequence[Tag]]
"""A block of the input, its fold, and a tag for each of its words."""

_GOLD_KEYS = ("GoldUPOS", "GoldXPOS", "GoldFeats")
_GOLD_COLUMNS = [f"gold_{name}" for name in Tag._fields]
_COLUMNS = ["id", "form", "lemma", *Tag._fields, "head", "deprel", "deps", "misc", *_GOLD_COLUMNS]
_SCHEMA = pa.schema(
    {
        "fold": pa.int32(),
        "comments": pa.list_(pa.string()),
        "rows": pa.list_(pa.struct(dict.fromkeys(_COLUMNS, pa.string()))),
    }
)


def has_gold_beside(block: ConlluSentence) -> bool:
    """Whether it is from this job's output, so that its tags are predicted ones."""
    return any(f"|{_GOLD_KEYS[0]}=" in f"|{row[MISC]}" for row in block.words)


def as_conllu(blocks: Sequence[Tagged]) -> Iterator[bytes]:
    for block, _, tags in blocks:
        rows = []
        for row, gold in _rows(block, tags):
            # `\p` is how UD writes a `|` inside MISC.
            kept = [
                f"{key}={value}".replace("|", r"\p") for key, value in zip(_GOLD_KEYS, gold, strict=False)
            ]
            misc = kept if kept and row[MISC] == "_" else [row[MISC], *kept]
            rows.append([*row[:MISC], "|".join(misc)])
        yield str(ConlluSentence(block.comments, rows)).encode()


def as_parquet(blocks: Sequence[Tagged]) -> Iterator[bytes]:
    records = [
        {
            "fold": fold,
            "comments": block.comments,
            "rows": [dict(zip(_COLUMNS, row + gold, strict=False)) for row, gold in _rows(block, tags)],
        }
        for block, fold, tags in blocks
    ]
    file = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(records, _SCHEMA), file, compression="zstd")
    yield file.getvalue().to_pybytes()


def _rows(block: ConlluSentence, tags: Sequence[Tag]) -> Iterator[tuple[list[str], list[str]]]:
    """Each row as it is to be, and the columns that it lost: none for a multi-word token or an empty node."""
    predicted = iter(tags)
    for row in block.rows:
        yield (
            ([*row[:UPOS], *next(predicted), *row[HEAD:]], row[UPOS:HEAD]) if row[0].isdigit() else (row, [])
        )
