"""The default lemmatizer."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pyarrow as pa

from morphray.models.batch import Ints
from morphray.models.labels import Labelled
from morphray.models.lemmatizers.base import Lemmas
from morphray.models.lemmatizers.config import CascadeConfig
from morphray.models.lemmatizers.marks import strip_marks
from morphray.models.tags import Readings


@dataclass(frozen=True)
class Cascade:
    config: CascadeConfig
    seen: dict[str, str]

    @classmethod
    def train(
        cls, config: CascadeConfig, data: Labelled, readings: Readings, fitting: Ints, wordlist: Sequence[str]
    ) -> Self:
        keys = _keys(readings)
        return cls(
            config, {keys[i]: lemma for i, lemma in zip(readings.words, data.lemmas, strict=True) if lemma}
        )

    def lemmatize(self, readings: Readings, fitting: Ints) -> Lemmas:
        proposed = readings.batch.analyses.flatten().field("lemma").to_pylist()
        marked = [
            self.seen.get(key) or (proposed[i] if i >= 0 else "") or key.partition("\t")[0]
            for key, i in zip(_keys(readings), fitting, strict=True)
        ]
        plain = [strip_marks(lemma, self.config.marks) for lemma in marked]
        return Lemmas(pa.array(plain, pa.string()), pa.array(marked, pa.string()), readings.words)

    def save(self, folder: Path) -> None:
        (folder / "lemmas.json").write_text(json.dumps(self.seen))

    @classmethod
    def load(cls, config: CascadeConfig, folder: Path) -> Self:
        return cls(config, json.loads((folder / "lemmas.json").read_bytes()))


def _keys(readings: Readings) -> list[str]:
    forms = readings.batch.forms.take(readings.types).to_pylist()
    return [f"{form}\t{readings.tagset[tag].upos}" for form, tag in zip(forms, readings.tags, strict=True)]
