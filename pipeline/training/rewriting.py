"""Puts into unlabelled sentences what they lack and the web has, such as digits and addresses."""

import random
import re
from collections.abc import Sequence

from pydantic import Field

from morphray.models.base.settings import Settings


class Rewrite(Settings):
    match: re.Pattern[str]
    """For one whole word."""
    to: tuple[str, ...] = Field(min_length=1)
    """One of these takes its place, and is split at spaces.

    `&` stands for the word itself, `#` for any digit, `+` for one from 1 to 9, and `*` for some word of the
    sentence in lower case.
    """
    share: float = Field(gt=0, le=1)
    """Of the words that match."""


def rewritten(forms: Sequence[str], rewrites: Sequence[Rewrite]) -> list[str]:
    """The same sentence always gives the same result, so that its labels can be kept."""
    rng = random.Random(" ".join(forms))
    fillers = [form.lower() for form in forms if form.isalpha() and form.isascii()] or ["www"]

    def rewrite(form: str) -> list[str]:
        for rule in rewrites:
            if rule.match.fullmatch(form) and rng.random() < rule.share:
                choices = {"&": [form], "#": "0123456789", "+": "123456789", "*": fillers}
                parts = rng.choice(rule.to).split()
                return ["".join(rng.choice(choices.get(sign, sign)) for sign in part) for part in parts]
        return [form]

    return [new for form in forms for new in rewrite(form)] or list(forms)
