"""Linear models that decide the sentence boundaries which rules leave in doubt."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import fsspec
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints, Mask
from morphray.models.base.errors import MorphrayError
from morphray.models.base.files import storage_errors
from morphray.pipeline.segmenter import kinds as k
from morphray.pipeline.segmenter.context import TokenArrays
from morphray.pipeline.segmenter.features import (
    FeatureWindow,
    WordStatistics,
    hashed,
    hashed_last_parts,
    shapes,
)
from morphray.pipeline.segmenter.kinds import has
from morphray.pipeline.segmenter.rules import FullStops, TokenSentences
from morphray.pipeline.segmenter.tokens import only_letters

WEIGHT_STEP = 1 / 16
_DISTANCES = [1, 2, 3, 4, 6, 9, 14]
_NEARBY = 200
"""How many tokens on each side show a text's style."""
_MARGIN = 1.5
"""The log odds it takes to overrule the rules. A treebank has more unmarked boundaries than running text."""


class LinearModel(NamedTuple):
    templates: tuple[str, ...]
    weights: NDArray[np.int8]  # [2 ** WEIGHT_BITS], in steps of WEIGHT_STEP

    def __call__(self, window: FeatureWindow) -> NDArray[np.floating]:
        """The log odds at each of the window's places."""
        weights = np.stack([self.weights[slots] for slots in window.slots(self.templates)])
        scores: NDArray[np.floating] = weights.sum(0) * WEIGHT_STEP
        return scores


@dataclass(frozen=True)
class BoundaryScorer:
    """Without a model, what the rules found stands."""

    statistics: WordStatistics = field(default_factory=WordStatistics)
    models: dict[str, LinearModel] = field(default_factory=dict)

    @classmethod
    def load(cls, url: str) -> Self:
        with storage_errors(url), fsspec.open(url, expand=False) as file:
            content = file.read()
        try:
            tensors = safetensors.numpy.load(content)
            templates = json.loads(tensors["templates"].tobytes())
            models = {name: LinearModel(tuple(names), tensors[name]) for name, names in templates.items()}
            return cls(WordStatistics.from_tensors(tensors), models)
        except (safetensors.SafetensorError, KeyError, ValueError):
            raise MorphrayError(f"{url} does not hold a segmenter's weights, or is damaged") from None

    def to_bytes(self) -> bytes:
        templates = json.dumps({name: model.templates for name, model in self.models.items()})
        weights = {name: model.weights for name, model in self.models.items()}
        names = {"templates": np.frombuffer(templates.encode(), np.uint8)}
        return safetensors.numpy.save({**self.statistics.to_tensors(), **weights, **names})

    def revise_stops(self, context: TokenArrays, stops: FullStops) -> FullStops:
        """Decide the stops that the rules guessed at, and which abbreviations end a sentence."""
        if "stops" not in self.models or not (stops.guessed | stops.owned).any():
            return stops
        owned, final = stops.owned.copy(), stops.final.copy()
        at, learned = doubtful_stops(context, stops, self.statistics)
        if len(at):
            owned[at] = self.models["stops"](stop_window(context, at, self.statistics)) > 0
        owned[learned] = True
        decided = np.concatenate([at, learned])
        final[decided] = ~owned[decided] | context.starts_line[decided + 1]

        at = np.flatnonzero(owned & ~final & ~has(context.before, k.NUMBER | k.LEADING | k.INITIAL))
        if len(at := at[has(context.head_after(at), k.CAPITAL)]):
            head = context.head(at + 1)
            rarely_capital = self.statistics.rarely_capital(hashed(context.forms(head)).hashes)
            rarely_capital &= ~has(context.kinds[head], k.UPPER | k.SHORTENED)
            final[at] = has(context.kinds[head], k.OPENER) | rarely_capital
        return stops._replace(owned=owned, final=final)

    def revise_sentences(self, draft: TokenSentences) -> TokenSentences:
        if "sentences" not in self.models or not len(at := doubtful_starts(draft)):
            return draft
        context, starts = draft.context, draft.starts.copy()
        scores = self.models["sentences"](start_window(draft, at, self.statistics))
        starts[at] = scores > np.where(starts[at], -_MARGIN, _MARGIN)

        # A number that now starts a sentence numbers it.
        numbers = at[starts[at] & has(context.kinds[at], k.SMALL_NUMBER) & has(context.after[at], k.STOP)]
        starts[numbers + 2] = context.starts_line[numbers + 2]
        # A stop after a number is an ordinal's if it no longer ends a sentence.
        stops = np.flatnonzero(draft.starts & ~starts) - 1
        owned = draft.owned.copy()
        owned[stops] |= (
            has(context.kinds[stops], k.STOP) & context.attached[stops] & has(context.before[stops], k.NUMBER)
        )
        ended = np.flatnonzero(starts & ~draft.starts) - 1
        owned[ended] &= ~has(context.before[ended], k.NUMBER)
        return draft._replace(starts=starts, owned=owned)


def doubtful_stops(context: TokenArrays, stops: FullStops, statistics: WordStatistics) -> tuple[Ints, Ints]:
    """Of the stops that the rules guessed at, those that need a model, and those of learned abbreviations."""
    at = np.flatnonzero(stops.guessed)
    used, ids = np.unique(context.tokens.ids[at - 1], return_inverse=True)
    parts = hashed_last_parts(context.skeletons.take(used))
    words = parts.hashes
    learned = has(statistics("abbreviation", words)[ids], np.where(has(context.before[at], k.LOWER), 1, 2))
    ordinary = statistics.frequent(words)[ids]
    plain = ordinary & ~has(context.after[at], k.LOWER | k.DIGIT)
    plain |= ~only_letters(parts.strings)[ids] & ~has(context.before[at], k.NUMBER)
    return at[~learned & ~plain & ~context.starts_line[at + 1]], at[learned]


def stop_window(context: TokenArrays, at: Ints, statistics: WordStatistics) -> FeatureWindow:
    """The surroundings of stops. `word` is the token that the stop follows."""
    positions = {"earlier": at - 3, "before": at - 2, "word": at - 1, "after": at + 1, "later": at + 2}
    values = {
        "number": has(context.before[at], k.NUMBER),
        "announced": has(context.before[at - 1], k.BEFORE_ORDINAL),
        "opener": has(context.head_after(at), k.OPENER),
        "spaced": ~context.attached[at + 1],
        # Without capitals nearby, a lower-case word may well start a sentence.
        "cased": context.count_near(context.where(k.CAPITAL), at, 8, 4) > 0,
    }
    return FeatureWindow(context, statistics, at, positions, values, hashed_last_parts)


def doubtful_starts(draft: TokenSentences) -> Ints:
    """The tokens that may or may not start a sentence, such as the first after a heading."""
    context = draft.context
    # This leaves out the lower-case words within a sentence, which are most of any text.
    invites = ~has(context.kinds, k.LOWER) | has(context.before, k.SMILEY | k.ELLIPSIS) | draft.starts
    labels = _labels(context)
    invites |= labels
    at = np.flatnonzero(~(context.attached | context.starts_line | draft.trailing) & invites)
    before, earlier, head = context.before[at], context.before[at - 1], context.kinds[context.head(at)]
    after_stop = has(before, k.STOP)
    shortened = after_stop & (draft.owned[at - 1] | has(earlier, k.NUMBER))
    numbered = has(head, k.SMALL_NUMBER) & has(context.after[at], k.STOP | k.RIGHT_BRACKET)

    possible = has(head, k.CAPITAL) | numbered | draft.starts[at] | has(before, k.SMILEY | k.ELLIPSIS)
    possible |= labels[at]
    certain = draft.starts[at] & has(head, k.CAPITAL) & has(before, k.STOP | k.EXCLAMATION)
    certain &= ~shortened | has(head, k.OPENER)
    # After a comma or a title, before direct speech and within brackets, running text goes on.
    inside = has(before, k.PAUSE | k.DASH | k.BULLET) | context.opening[at - 1] | context.bracketed(at - 1)
    inside |= after_stop & has(earlier, k.LEADING | k.INITIAL)
    return at[possible & ~certain & ~inside & has(head, k.WORD)]


def start_window(draft: TokenSentences, at: Ints, statistics: WordStatistics) -> FeatureWindow:
    """The surroundings of tokens that may start a sentence. `head` is the first that is no opening mark."""
    context, starts = draft.context, np.flatnonzero(draft.starts)
    head = context.head(at)
    opened, closed = starts[np.searchsorted(starts, at) - 1], starts[np.searchsorted(starts, at, "right")]
    clause = context.last(has(context.kinds, k.PAUSE) | draft.starts, at - 1)
    labels = _labels(context)
    n_labels = context.count_near(starts[labels[starts]], at, _NEARBY, _NEARBY)
    uncapitalised = starts[has(context.kinds[starts], k.LOWER)]
    positions = {"earlier": at - 2, "before": at - 1, "first": at, "head": head}
    positions |= {"after": head + 1, "later": head + 2}
    values = {
        "rule": draft.starts[at],
        "since": np.digitize(at - opened, _DISTANCES),
        "until": np.digitize(closed - at, _DISTANCES),
        "opening": shapes(context.kinds[opened]),
        "paused": has(context.kinds[clause], k.PAUSE),
        "labels": labels[at] * np.digitize(n_labels, [0, 1, 3, 6]),
        "careless": np.digitize(context.count_near(uncapitalised, at, _NEARBY, _NEARBY), [1, 3, 6]),
        "quoted": context.opening[context.last(has(context.kinds, k.QUOTE), at - 1)],
    }
    return FeatureWindow(context, statistics, at, positions, values)


def _labels(context: TokenArrays) -> Mask:
    """The words before a colon, such as the name that opens a forum post."""
    return has(context.after, k.COLON) & np.roll(context.attached, -1)
