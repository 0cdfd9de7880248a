"""Find what a model cannot say: python recipes/audit.py TEXT... --lang de

For each UPOS, XPOS and feature value, this counts the words that the model gives it, and the words for which
the lexicon and the grammar leave no other choice. A value that is often forced and seldom given is a hole.
"""

from collections import Counter, defaultdict
from functools import cache

import typer

from morphray.models import store
from morphray.models.data.batch import Batch
from morphray.models.model import Model
from morphray.models.training.grammar.constraints import Cohort, Grammar
from morphray.pipeline.analysers.hints import TypeAnalyser
from morphray.pipeline.languages import read_language
from morphray.pipeline.training.recipe import Recipe
from morphray.pipeline.training.unlabelled import forms_of, shards


def audit(
    texts: list[str],
    lang: str = typer.Option(),
    model: str | None = None,
    size: str = "small",
    n_words: int = 500_000,
) -> None:
    folder, grammar = store.locate(lang, model, size), Grammar(Recipe.load(lang).grammar)
    loaded = Model.load(folder)
    hints = TypeAnalyser(loaded.config.analyser, folder)
    given, forced, missed = Counter(), Counter(), defaultdict(Counter)
    for shard in shards(texts, [1] * len(texts), read_language(folder), n_words):
        batch = hints(Batch.from_sentences(forms_of(shard)))
        tagging, (cohorts, of_words) = loaded.tagger.tag(batch), grammar(batch)
        words = zip(batch.forms.take(batch.words).to_pylist(), tagging.words, of_words, strict=True)
        for (form, tag, cohort), n in Counter(words).items():
            found, wanted = values(*tagging.tags[tag]), forced_values(cohorts[cohort])
            given.update(dict.fromkeys(found, n))
            forced.update(dict.fromkeys(wanted, n))
            for value in wanted - found:
                missed[value][form] += n
    print("| Value | Given | Forced | Given where forced | Missed most |\n|---|--:|--:|--:|---|")
    for value in sorted(given | forced):
        share = f"{1 - missed[value].total() / forced[value]:.1%}" if forced[value] else ""
        forms = " ".join(form for form, _ in missed[value].most_common(6))
        print(f"| {value} | {given[value]} | {forced[value]} | {share} | {forms} |")


@cache
def values(upos: str | None, xpos: str | None, feats: str | None) -> frozenset[str]:
    named = {f"UPOS={upos}" if upos else "_", f"XPOS={xpos}" if xpos else "_", *(feats or "_").split("|")}
    return frozenset(named - {"_"})


@cache
def forced_values(cohort: Cohort) -> frozenset[str]:
    """Those that all readings have, the rare ones aside."""
    common = [values(*reading.label[:3]) for reading in cohort if not reading.rare]
    return frozenset.intersection(*common) if common else frozenset()


if __name__ == "__main__":
    typer.run(audit)
