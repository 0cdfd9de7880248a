"""The card that says how a model was made."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path, PurePosixPath

import yaml

from morphray.models.scoring import Scores
from morphray.pipeline.training.recipe import Recipe


def write_card(
    path: Path,
    recipe: Recipe,
    train: Sequence[str],
    unlabelled: Sequence[str],
    dev: str,
    scores: dict[str, Scores],
    vectors: str | None = None,
) -> None:
    """Files go by their names alone, as a model may be passed on."""
    settings = recipe.model_dump(mode="json", exclude=None if unlabelled else {"teacher"})
    lines = [
        f"# A morphray model for `{recipe.lang}`",
        "",
        f"Made by morphray {version('morphray')}. A model carries the licence of its data.",
        "",
        f"- Training files: {_names(train)}",
        *([f"- Unlabelled text: {_names(unlabelled)}"] if unlabelled else []),
        *([f"- Pretrained word vectors: {_names([vectors])}"] if vectors else []),
        f"- Dev file: {_names([dev])}",
        "",
        "| On dev, gold tokens | " + " | ".join(scores) + " |",
        "|---" * (len(scores) + 1) + "|",
        *(f"| {m} | " + " | ".join(str(s.get(m, "")) for s in scores.values()) + " |" for m in scores["all"]),
        "",
        "```yaml",
        yaml.safe_dump(settings, allow_unicode=True, sort_keys=False) + "```",
    ]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _names(urls: Sequence[str]) -> str:
    return ", ".join(f"`{PurePosixPath(url.partition('?')[0]).name}`" for url in urls)
