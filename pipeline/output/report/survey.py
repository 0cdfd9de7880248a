"""All that the report counts."""

import heapq
import json
from collections import defaultdict
from typing import Any, NamedTuple

import marisa_trie
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints, bounds_of, owners
from morphray.pipeline.job.output import REJECTED
from morphray.pipeline.job.statistics import Receipt, Statistics
from morphray.pipeline.normalising import normalise
from morphray.pipeline.output.report.counting import Frequent
from morphray.pipeline.output.results.flat import Flat
from morphray.pipeline.output.results.folder import Results
from morphray.pipeline.segmenter.chunks import Mask, mask
from morphray.pipeline.sentences import Word

LOW_CONFIDENCE = 0.7
LONGEST_SENTENCE = 60
"""Longer ones share a bar of the histogram."""
FEWEST_WORDS_TO_RANK = 20
_N_SAMPLES, _N_DOCUMENTS, _N_REJECTS = 6, 6, 3
_LONGEST_WORD = 100
_SAMPLE_WORDS, _SAMPLE_CHARACTERS, _EXCERPT = (5, 18), 300, 220


class Doubts(NamedTuple):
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


class Excerpt(NamedTuple):
    id: str
    text: str
    doubts: Doubts


class Sample(NamedTuple):
    id: str
    words: list[Word]


class Survey:
    """`seen` holds the forms that the model was trained on. Without it, no word counts as unknown."""

    def __init__(self, results: Results, seen: marisa_trie.Trie | None) -> None:
        self._seen = seen
        self._random = np.random.default_rng(0)
        self.total = Statistics()
        self.lengths = np.zeros(LONGEST_SENTENCE + 1, np.int64)
        self.lemmas, self.tags = Frequent("upos", "lemma"), Frequent("upos", "feats")
        self.unknown = Frequent("form")
        self.samples: list[tuple[float, Sample]] = []
        self.excerpts: list[Excerpt] = []
        self.rejects: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        self._files: defaultdict[str, Ints] = defaultdict(lambda: np.zeros(len(Doubts._fields), np.int64))
        for receipt in results.receipts(progress=True):
            self._add_part(results, receipt)

    @property
    def files(self) -> dict[str, Doubts]:
        return {file: Doubts(*counts.tolist()) for file, counts in self._files.items()}

    def _add_part(self, results: Results, receipt: Receipt) -> None:
        self.total += receipt.statistics
        if counts := [self._add(batch) for batch in results.batches(receipt, ["id", "text", "sentences"])]:
            runs = np.split(np.concatenate(counts), np.cumsum([n_rows for _, n_rows in receipt.files]))
            for (file, _), rows in zip(receipt.files, runs, strict=False):
                self._files[file] += rows.sum(axis=0)
        if any(len(self.rejects[reason]) < _N_REJECTS for reason in receipt.statistics.rejected):
            for line in (results.folder.read(f"{REJECTED}/{receipt.unit}.jsonl") or b"").splitlines():
                reject = json.loads(line)
                if len(self.rejects[reject["reason"]]) < _N_REJECTS:
                    self.rejects[reject["reason"]].append(reject | {"raw": (reject["raw"] or "")[:_EXCERPT]})

    def _add(self, documents: pa.RecordBatch) -> Ints:  # [documents, fields of Doubts]
        flat = Flat.of(documents["sentences"])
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
        rows = {row: Doubts(*values) for row, values in enumerate(counts.tolist())}
        long = (row for row, doubts in rows.items() if doubts.words >= FEWEST_WORDS_TO_RANK)
        for row in heapq.nlargest(_N_DOCUMENTS, long, key=lambda row: rows[row].rank):
            text = documents["text"][row].as_py()[:_EXCERPT]
            self.excerpts.append(Excerpt(documents["id"][row].as_py(), text, rows[row]))
        self.excerpts = heapq.nlargest(_N_DOCUMENTS, self.excerpts, key=lambda excerpt: excerpt.doubts.rank)

    def _keep_samples(self, documents: pa.RecordBatch, flat: Flat) -> None:
        """Each sentence of a readable length draws a lot, and the lowest lots of the corpus are kept."""
        bounds, lengths = flat.sentence_bounds, np.diff(flat.sentence_bounds)
        width = flat["end"].to_numpy()[bounds[1:] - 1] - flat["start"].to_numpy()[bounds[:-1]]
        fewest, most = _SAMPLE_WORDS
        fit = np.flatnonzero((lengths <= most) & (width <= _SAMPLE_CHARACTERS))
        lots = self._random.random(len(fit)) + (lengths[fit] < fewest)  # fragments only for want of better
        document = owners(flat.document_bounds)
        for i in np.argsort(lots)[:_N_SAMPLES]:
            words = flat.words.slice(bounds[fit[i]], lengths[fit[i]]).to_pylist()
            self.samples.append((lots[i], Sample(documents["id"][document[fit[i]]].as_py(), words)))
        self.samples = heapq.nsmallest(_N_SAMPLES, self.samples, key=lambda drawn: drawn[0])


def _cut(words: pa.StringArray) -> pa.StringArray:
    """Or a bound on the number of words would be none on memory."""
    return pc.utf8_slice_codeunits(words, 0, _LONGEST_WORD)
