"""All that the report counts."""

import heapq
import json
from collections import defaultdict
from typing import Any, NamedTuple

import marisa_trie
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints, Mask, bounds_of, mask, owners
from morphray.pipeline.normalising import normalise
from morphray.pipeline.output.flat import FlatWords
from morphray.pipeline.output.parts import REJECTED
from morphray.pipeline.output.reading import OutputReader
from morphray.pipeline.output.statistics import JobStatistics, UnitReceipt
from morphray.pipeline.schema import Word

LOW_CONFIDENCE = 0.7
LONGEST_SENTENCE = 60
"""Longer ones share a bar of the histogram."""
FEWEST_WORDS_TO_RANK = 20
_N_SAMPLES, _N_DOCUMENTS, _N_REJECTS = 6, 6, 3
_LONGEST_WORD = 100
_SAMPLE_WORDS, _SAMPLE_CHARACTERS, _EXCERPT = (5, 18), 300, 220


class QualityCounts(NamedTuple):
    """The counts of one document or file."""

    documents: int
    words: int
    lettered: int
    """Words with a letter in them. Only these can be unknown."""
    unknown: int
    unsure: int

    @property
    def unknown_share(self) -> float:
        return self.unknown / max(self.lettered, 1)

    @property
    def unsure_share(self) -> float:
        return self.unsure / max(self.words, 1)

    @property
    def rank(self) -> float:
        return self.unknown_share + self.unsure_share


class DocumentExcerpt(NamedTuple):
    id: str
    text: str
    quality: QualityCounts


class SampleSentence(NamedTuple):
    id: str
    words: list[Word]


class ReportCounts:
    """`seen` holds the forms that the model was trained on. Without it, no word counts as unknown."""

    def __init__(self, reader: OutputReader, seen: marisa_trie.Trie | None) -> None:
        self._seen = seen
        self._random = np.random.default_rng(0)
        self.total = JobStatistics()
        self.lengths = np.zeros(LONGEST_SENTENCE + 1, np.int64)
        self.lemmas, self.tags = FrequencyCounter("upos", "lemma"), FrequencyCounter("upos", "feats")
        self.unknown = FrequencyCounter("form")
        self.samples: list[tuple[float, SampleSentence]] = []
        self.excerpts: list[DocumentExcerpt] = []
        self.rejects: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        self._files: defaultdict[str, Ints] = defaultdict(
            lambda: np.zeros(len(QualityCounts._fields), np.int64)
        )
        for receipt in reader.receipts(progress=True):
            self._add_part(reader, receipt)

    @property
    def files(self) -> dict[str, QualityCounts]:
        return {file: QualityCounts(*counts.tolist()) for file, counts in self._files.items()}

    def _add_part(self, reader: OutputReader, receipt: UnitReceipt) -> None:
        self.total += receipt.statistics
        if counts := [self._add(batch) for batch in reader.batches(receipt, ["id", "text", "sentences"])]:
            runs = np.split(np.concatenate(counts), np.cumsum([n_rows for _, n_rows in receipt.files]))
            for (file, _), rows in zip(receipt.files, runs, strict=False):
                self._files[file] += rows.sum(axis=0)
        if any(len(self.rejects[reason]) < _N_REJECTS for reason in receipt.statistics.rejected):
            for line in (reader.folder.read(f"{REJECTED}/{receipt.unit}.jsonl") or b"").splitlines():
                reject = json.loads(line)
                if len(self.rejects[reject["reason"]]) < _N_REJECTS:
                    self.rejects[reject["reason"]].append(reject | {"raw": (reject["raw"] or "")[:_EXCERPT]})

    def _add(self, documents: pa.RecordBatch) -> Ints:  # [documents, fields of QualityCounts]
        flat = FlatWords.of(documents["sentences"])
        self.lengths += np.bincount(
            np.minimum(np.diff(flat.sentence_bounds), LONGEST_SENTENCE), minlength=len(self.lengths)
        )
        self.lemmas.add(flat["upos"], _cut(flat["lemma"]))
        self.tags.add(flat["upos"], flat["feats"])
        lettered, unknown = self._look_up(flat["form"])
        self.unknown.add(_cut(flat["form"].filter(unknown)))
        unsure = flat["confidence"].to_numpy() < np.float32(LOW_CONFIDENCE)

        sums = [
            np.diff(bounds_of(flags.view(np.int8))[flat.word_bounds]) for flags in (lettered, unknown, unsure)
        ]
        counts = np.column_stack([np.ones(len(documents), np.int64), np.diff(flat.word_bounds), *sums])
        self._keep_doubtful(documents, counts)
        self._keep_samples(documents, flat)
        return counts

    def _look_up(self, forms: pa.StringArray) -> tuple[Mask, Mask]:
        encoded = pc.dictionary_encode(forms)
        distinct, words = normalise(encoded.dictionary), encoded.indices.to_numpy()
        lettered = mask(pc.match_substring_regex(distinct, r"\pL"))
        unknown = np.zeros(len(distinct), bool)
        if (seen := self._seen) is not None:
            asked = distinct.filter(lettered).to_pylist()
            unknown[lettered] = [
                not (f in seen or f.lower() in seen or f.capitalize() in seen) for f in asked
            ]
        return lettered[words], unknown[words]

    def _keep_doubtful(self, documents: pa.RecordBatch, counts: Ints) -> None:
        rows = {row: QualityCounts(*values) for row, values in enumerate(counts.tolist())}
        long = (row for row, quality in rows.items() if quality.words >= FEWEST_WORDS_TO_RANK)
        for row in heapq.nlargest(_N_DOCUMENTS, long, key=lambda row: rows[row].rank):
            text = documents["text"][row].as_py()[:_EXCERPT]
            self.excerpts.append(DocumentExcerpt(documents["id"][row].as_py(), text, rows[row]))
        self.excerpts = heapq.nlargest(_N_DOCUMENTS, self.excerpts, key=lambda excerpt: excerpt.quality.rank)

    def _keep_samples(self, documents: pa.RecordBatch, flat: FlatWords) -> None:
        """Each sentence of a readable length draws a lot, and the lowest lots of the corpus are kept."""
        bounds, lengths = flat.sentence_bounds, np.diff(flat.sentence_bounds)
        width = flat["end"].to_numpy()[bounds[1:] - 1] - flat["start"].to_numpy()[bounds[:-1]]
        fewest, most = _SAMPLE_WORDS
        fit = np.flatnonzero((lengths <= most) & (width <= _SAMPLE_CHARACTERS))
        lots = self._random.random(len(fit)) + (lengths[fit] < fewest)  # fragments only for want of better
        document = owners(flat.document_bounds)
        for i in np.argsort(lots)[:_N_SAMPLES]:
            words = flat.words.slice(bounds[fit[i]], lengths[fit[i]]).to_pylist()
            self.samples.append((lots[i], SampleSentence(documents["id"][document[fit[i]]].as_py(), words)))
        self.samples = heapq.nsmallest(_N_SAMPLES, self.samples, key=lambda drawn: drawn[0])


def _cut(words: pa.StringArray) -> pa.StringArray:
    """Or a bound on the number of words would be none on memory."""
    return pc.utf8_slice_codeunits(words, 0, _LONGEST_WORD)


CAPACITY = 200_000


class FrequencyCounter:
    """Counts rows of strings. When it holds twice its capacity, it forgets the rarest."""

    def __init__(self, *keys: str, capacity: int = CAPACITY) -> None:
        self._keys, self._capacity = list(keys), capacity
        self._tables = [
            pa.schema([*((key, pa.string()) for key in keys), ("count", pa.int64())]).empty_table()
        ]
        self._n_rows = 0
        self.error = 0
        """No count is too low by more than this, and none is too high."""

    def add(self, *columns: pa.StringArray) -> None:
        counts = (
            pa.table(list(columns), self._keys)
            .group_by(self._keys, use_threads=False)
            .aggregate([([], "count_all")])
        )
        self._tables.append(counts.rename_columns([*self._keys, "count"]).cast(self._tables[0].schema))
        self._n_rows += len(counts)
        if self._n_rows > 2 * self._capacity:
            table = self.table()
            if len(table) > self._capacity:
                self.error += table["count"][self._capacity].as_py()
            self._tables = [table.slice(0, self._capacity)]
            self._n_rows = len(self._tables[0])

    def table(self) -> pa.Table:
        """The keys and `count`, the most frequent first."""
        merged = pa.concat_tables(self._tables).group_by(self._keys, use_threads=False)
        table = merged.aggregate([("count", "sum")]).rename_columns([*self._keys, "count"])
        return table.sort_by([("count", "descending")])
