"""The hard inputs of cases.jsonl."""

import json
from dataclasses import replace
from pathlib import Path

from morphray.models.data.batch import WordTypes, pack

CASES = [json.loads(line) for line in Path(__file__).with_suffix(".jsonl").read_bytes().splitlines()]


def forms_of(lang):
    return [form for case in CASES if case["lang"] == lang for form in case["text"].split()]


def with_analyses(batch, analyses):
    """The batch, with a list of analyses for each of its types."""
    packed = [f"{form}\t{pack(own)}" for form, own in zip(batch.types.form_list, analyses, strict=True)]
    return replace(batch, types=WordTypes.from_packed(packed))
