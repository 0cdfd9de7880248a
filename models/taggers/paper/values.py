"""Tags as sequences of category values: the UPOS, the features in CoNLL-U's order, and an end."""

from collections.abc import Iterable

import numpy as np

from morphray.models.taggers.tagset import Tagset

EDGE = 0
"""Starts, ends and pads a sequence."""


class FeatureValues:
    def __init__(self, tagset: Tagset) -> None:
        split = [(upos, [] if feats == "_" else feats.split("|")) for upos, feats in tagset.tags]
        parts_of_speech = sorted({upos for upos, _ in split})
        features = sorted({feature for _, features in split for feature in features})
        self.names = ["", *parts_of_speech, *features]
        categories = [feature.partition("=")[0] for feature in features]
        in_order = sorted(set(categories), key=lambda category: (category.lower(), category))
        ranks = np.array([0, *[1] * len(parts_of_speech), *(2 + in_order.index(c) for c in categories)])

        self.sequences = np.full((len(split), len(in_order) + 2), EDGE)
        """[tags, steps], with room for a value of every category."""
        numbers = {feature: i for i, feature in enumerate(features, 1 + len(parts_of_speech))}
        for row, (upos, own) in zip(self.sequences, split, strict=True):
            row[: 1 + len(own)] = [1 + parts_of_speech.index(upos), *(numbers[feature] for feature in own)]

        self.may_follow = (ranks > ranks[:, None]) | (ranks == 0)
        """[last values, next values]: what keeps a tag well-formed, and so makes it end."""
        self.may_follow[EDGE] = ranks == 1

    def __len__(self) -> int:
        return len(self.names)

    def name(self, sequence: Iterable[int]) -> tuple[str, str]:
        upos, *features = (self.names[value] for value in sequence if value != EDGE)
        return upos, "|".join(features) or "_"
