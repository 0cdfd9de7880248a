"""format-1/ holds a lemmatizer that release 0.1.0 trained, and its lemmas for stems that it never saw.

Its training lemmas were drawn at random, so that every result hangs on the rankers' weights.
"""

import json
import shutil
from pathlib import Path

import pytest
from lemmatizers.invented import STEMS, read, words

from morphray.models.base.errors import MorphrayError
from morphray.models.lemmatizers import migration
from morphray.models.lemmatizers.cascade import Cascade
from morphray.models.lemmatizers.config import CascadeConfig
from morphray.models.lemmatizers.selector import AnalysisSelector
from morphray.models.lemmatizers.steps import choice

FORMAT_1 = Path(__file__).parent / "format-1"
ROWS = [line.split("\t") for line in (FORMAT_1 / "expected.tsv").read_text().splitlines()]
EXPECTED = [" ".join(row[column] for row in ROWS).split() for column in (1, 2)]
LEXICON = {f"{stem.title()}en": [(stem, "N:pl"), (f"{stem}e", "N:sg")] for stem in STEMS[::3]}


def migrated_lemmas(folder):
    shutil.copytree(FORMAT_1, folder, dirs_exist_ok=True)
    migration.migrate_lemmatizer(folder)
    config = CascadeConfig(**json.loads((folder / "config.json").read_bytes())["lemmatizer"])
    _, readings = read([words(row[0]) for row in ROWS], LEXICON)
    found = Cascade.load(config, folder).lemmatize(readings, AnalysisSelector.load(folder)(readings))
    return [lemmas.take(found.words).to_pylist() for lemmas in (found.plain, found.marked)]


def test_a_migrated_lemmatizer_gives_unseen_words_the_lemmas_that_it_gave(tmp_path):
    assert migrated_lemmas(tmp_path) == EXPECTED


@pytest.mark.parametrize("step", migration._TEMPLATES)
def test_the_order_of_the_stored_templates_matters(step, tmp_path, monkeypatch):
    first, *others = migration._TEMPLATES[step].split(",")
    monkeypatch.setitem(migration._TEMPLATES, step, ",".join([*others, first]))
    assert migrated_lemmas(tmp_path) != EXPECTED


def test_the_order_of_the_stored_edit_tree_templates_matters(tmp_path, monkeypatch):
    listed = migration._edit_tree_templates
    monkeypatch.setattr(migration, "_edit_tree_templates", lambda *arguments: listed(*arguments)[::-1])
    assert migrated_lemmas(tmp_path) != EXPECTED


def test_the_templates_in_the_code_do_not_change_a_stored_model(tmp_path, monkeypatch):
    monkeypatch.setattr(choice, "_TEMPLATES", ("shape", *choice._TEMPLATES[::-1]))
    assert migrated_lemmas(tmp_path) == EXPECTED


def test_a_feature_from_a_later_release_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(migration._TEMPLATES, "chooser", "upos rhyme")
    with pytest.raises(MorphrayError, match="unknown feature 'rhyme'"):
        migrated_lemmas(tmp_path)
