"""Examples in the form that a tagger learns from."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from morphray.models.data.labels import Labelled, Word
from morphray.models.taggers.config import AnyTaggerConfig
from morphray.models.taggers.paper.vectors import Vectors
from morphray.models.training.config import Schedule
from morphray.models.training.loop import Course
from morphray.models.training.noise import with_noise
from morphray.models.training.sources import Example
from morphray.pipeline.analysers.hints import Hints


@dataclass(frozen=True)
class Material:
    hints: Hints
    dev: Sequence[Example]
    vectors: Vectors | None = None

    def labelled(self, examples: Iterable[Example]) -> Labelled:
        return self.hints.labelled(Labelled.from_sentences(example.words for example in examples))

    def course(self, tagger: AnyTaggerConfig, schedule: Schedule, examples: Iterable[Example]) -> Course:
        repeats = []

        def sentences() -> Iterator[Sequence[Word]]:
            for words, repeat in with_noise(examples, schedule.noise, schedule.seed):
                repeats.append(repeat)
                yield words

        train = self.hints.labelled(Labelled.from_sentences(sentences()))
        return Course(tagger, schedule, train, np.array(repeats), self.labelled(self.dev), self.vectors)


def fingerprint(course: Course, n_workers: int) -> str:
    """Differs whenever the trained tagger could, so that no run resumes another's checkpoint."""
    settings = [
        course.tagger.model_dump_json(),
        course.schedule.model_dump_json(exclude_none=True),
        n_workers,
    ]
    digest = hashlib.sha256(repr(settings).encode() + course.repeats.tobytes())
    for data in (course.train, course.dev):
        batch = data.batch
        digest.update(pa.record_batch([batch.forms, batch.analyses], ["forms", "analyses"]).serialize())
        digest.update(repr(data.labels).encode())
        for numbers in (batch.words, batch.bounds, data.words):
            digest.update(numbers.tobytes())
    if course.vectors:
        digest.update(repr(course.vectors.words).encode())
        digest.update(course.vectors.values.data)
    return digest.hexdigest()[:16]
