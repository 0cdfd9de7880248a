"""Copies of training sentences as the web might write them, under the same labels."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence

from morphray.models.data.labels import LabelledWord
from morphray.models.training.config import NoiseConfig
from morphray.models.training.sources import TrainingExample

_TYPOS_PER_WORD = 0.2


def with_noise(
    examples: Iterable[TrainingExample], noise: NoiseConfig, seed: int
) -> Iterator[TrainingExample]:
    """Each example, and after some of them a spoilt copy."""
    rng = random.Random(seed)

    def misspell(form: str) -> str:
        return mistyped(form, _TYPOS_PER_WORD, rng)

    respellings = [(noise.lower_case, str.lower), (noise.upper_case, str.upper), (noise.typos, misspell)]
    for example in examples:
        yield example
        words = example.words
        for share, respell in respellings:
            if rng.random() < share:
                yield TrainingExample(_respelt(words, respell), example.repeat)
        if rng.random() < noise.no_final_stop and len(words) > 1 and words[-1].label.upos == "PUNCT":
            yield TrainingExample(words[:-1], example.repeat)


def _respelt(words: Sequence[LabelledWord], respell: Callable[[str], str]) -> list[LabelledWord]:
    return [word._replace(form=respell(word.form)) for word in words]


def mistyped(form: str, chance: float, rng: random.Random) -> str:
    """Drop, double or swap a letter of a long word, but not the last, on which the label may rest."""
    if not (form.isalpha() and len(form) > 4 and rng.random() < chance):
        return form
    i = rng.randrange(1, len(form) - 2)
    return (
        form[:i] + rng.choice([form[i + 1], form[i] * 2 + form[i + 1], form[i + 1] + form[i]]) + form[i + 2 :]
    )
