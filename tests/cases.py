"""The hard inputs of cases.jsonl."""

import json
from pathlib import Path

CASES = [json.loads(line) for line in Path(__file__).with_suffix(".jsonl").read_bytes().splitlines()]


def forms_of(lang):
    return [form for case in CASES if case["lang"] == lang for form in case["text"].split()]
