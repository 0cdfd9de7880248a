import subprocess
import sys

import paper_toy
import pytest
import toy
import yaml

from morphray.models.base.errors import MorphrayError
from morphray.models.taggers.paper.config import PaperConfig
from morphray.pipeline import Annotator
from morphray.pipeline.experiments.grid import run
from morphray.pipeline.experiments.grid.baseline import evaluate_vabamorf
from morphray.pipeline.experiments.grid.config import Grid
from morphray.pipeline.experiments.grid.run import GridJob, run_grid
from morphray.pipeline.experiments.grid.tables import GridResult
from morphray.pipeline.training.workers import TrainingWorkers


@pytest.fixture
def corpus(tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    for seed, part in enumerate(["train", "dev", "test"]):
        toy.write_treebank(folder / f"toy-{part}.conllu", 20 if seed else 200, seed)
    return str(folder)


@pytest.mark.parametrize("preset", ["reduced", "exact"])
def test_each_row_of_the_paper_s_grid_is_the_model_that_it_names(preset):
    rows = {name: row.load_recipe(preset) for name, row in Grid.load("tagging").rows.items()}
    variants = {name: recipe for name, recipe in rows.items() if recipe and recipe.tagger.kind == "paper"}
    assert [(r.tagger.decoder, r.tagger.analyses) for r in variants.values()] == paper_toy.VARIANTS
    for name, recipe in variants.items():
        assert name.lower() == f"{recipe.tagger.decoder}+{recipe.tagger.analyses}".removesuffix("+none")
        assert recipe.analyser == ("vabamorf-disambiguated" if "+" in name else "none")
        assert recipe.tagger.categories["sg"] == "Number=Sing"
        sizes = recipe.tagger.model_copy(update={"decoder": "mc", "analyses": "none", "categories": {}})
        assert (sizes == PaperConfig()) == bool(recipe.schedule.sgd) == (preset == "exact")


@pytest.fixture
def scored(monkeypatch):
    """The rows that were run, with made-up scores and without Ray."""
    rows = []

    def score(cell, split, workers):
        rows.append(cell.row)
        if cell.row == "Seq":
            raise MorphrayError("training failed")
        f1 = {"POS": 80 + len(cell.row), "Foreign": 0}
        return {"accuracy": 90 + len(cell.row) / 10, "words_per_second": 1234}, f1

    monkeypatch.setattr(run.GridTrial, "_score", score)
    monkeypatch.setattr(TrainingWorkers, "start", lambda self: None)
    return rows


def test_the_tables_show_what_is_finished_beside_the_paper(scored, corpus, tmp_path):
    job = GridJob(Grid.load("tagging"), {"UD": corpus}, str(tmp_path), only=["MC", "MC+Emb-C*"])
    text = run_grid(job)
    assert text == (tmp_path / "reduced" / "tables.md").read_text()
    assert "| MC | 90.20 | 94.43 | 1,234 |\n| MC+Emb-Tag |  | 95.01 |  |\n" in text
    assert "| POS | 82.00 | 90.00 | +8.00 | 87.83 | 88.18 | +0.35 |\n" in text
    assert "| Average | 82.00 | 90.00 | +8.00 | 93.79 | 93.98 | +0.19 |\n" in text


def test_a_cell_is_run_again_only_if_its_recipe_or_data_changed(scored, corpus, tmp_path):
    def rerun(grid):
        scored.clear()
        run_grid(GridJob(grid, {"UD": corpus}, str(tmp_path), only=["MC", "Default"]))
        return scored

    grid = Grid.load("tagging")
    assert rerun(grid) == ["MC", "Default"]
    assert rerun(grid) == []
    grid.rows["MC"].changes["schedule"] = {"seed": 2}
    assert rerun(grid) == ["MC"]
    toy.write_treebank(tmp_path / "corpus" / "toy-test.conllu", 21)
    assert rerun(grid) == ["MC", "Default"]


def test_a_result_from_other_data_leaves_the_tables(scored, corpus, tmp_path):
    def run_row(row):
        return run_grid(GridJob(Grid.load("tagging"), {"UD": corpus}, str(tmp_path), only=[row]))

    run_row("MC")
    assert "| MC | 90.20 |" in run_row("Default")
    toy.write_treebank(tmp_path / "corpus" / "toy-test.conllu", 21)
    assert "| MC |  |" in run_row("Default")


def test_a_failed_cell_does_not_cost_the_others(scored, corpus, tmp_path):
    with pytest.raises(MorphrayError, match="training failed"):
        run_grid(GridJob(Grid.load("tagging"), {"UD": corpus}, str(tmp_path), only=["Seq*"], at_once=2))
    assert "| Seq+Atn-Cat | 91.10 |" in (tmp_path / "reduced" / "tables.md").read_text()


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("XX", {}, "no corpus XX"),
        ("UD", {"only": ["CRF"]}, "no row matches CRF"),
        ("UD", {"preset": "huge"}, "cannot read mc-huge"),
        ("UD", {}, r"one file named like \*train"),
        ("EDT", {}, "holds no files"),
    ],
)
def test_a_mistake_is_refused_before_any_work(tmp_path, name, options, cause):
    with pytest.raises(MorphrayError, match=cause):
        run_grid(GridJob(Grid.load("tagging"), {name: str(tmp_path)}, str(tmp_path), **options))


@pytest.mark.parametrize(
    ("kind", "tags"),
    [
        ("conllu", ["NOUN\t_\tCase=Nom|Number=Plur", "CCONJ\t_\t_", "NOUN\t_\tCase=Par|Number=Plur"]),
        ("cg", ["S\t_\tCase=Nom|Number=Plur", "J\t_\tConjType=Coord", "S\t_\tCase=Par|Number=Plur"]),
    ],
)
def test_vabamorf_is_scored_in_the_corpus_s_tags(tmp_path, kind, tags):
    words = enumerate(zip(["koerad", "ja", "kassid"], tags, strict=True), 1)
    (file := tmp_path / "a").write_text("".join(f"{i}\t{w}\t_\t{tag}\t_\t_\t_\t_\n" for i, (w, tag) in words))
    scores = evaluate_vabamorf(str(file), str(file), kind)
    assert (scores["ambiguous"], scores["among"], scores["accuracy"]) == (0, 66.67, 66.67)


@pytest.mark.ray
def test_two_taggers_train_side_by_side_and_a_rerun_only_prints(corpus, tmp_path):
    recipe = {"lang": "et", "tagger": {"kind": "paper", "dropout": 0.1, **paper_toy.WIDTHS}}
    (tmp_path / "r.yaml").write_text(
        yaml.safe_dump(recipe | {"schedule": {"epochs": 4, "learning_rate": 0.05}})
    )
    attending = {"decoder": "seq", "analyses": "atn-cat", "categories": "vabamorf"}
    seq = {"analyser": "vabamorf-disambiguated", "tagger": attending}
    rows = {
        "A": {"recipe": str(tmp_path / "r.yaml")},
        "B": {"recipe": str(tmp_path / "r.yaml"), "changes": seq},
    }
    (tmp_path / "g.yaml").write_text(
        yaml.safe_dump({"rows": rows, "corpora": {"T": {}}, "compared": ["A", "B"]})
    )
    (tmp_path / "a.vec").write_text(f"2 12\nkat{' 0.5' * 12}\nkonijn{' 0.5' * 12}\n")
    command = [sys.executable, "-m", "morphray.jobs.grid", "g.yaml", "--corpus", f"T={corpus}"]
    command += ["--output", "out", "--at-once", "2", "--vectors", "a.vec"]
    first = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True)
    for row in rows:
        assert (
            GridResult.model_validate_json(
                (tmp_path / f"out/reduced/T/{row}/result.json").read_text()
            ).scores["accuracy"]
            > 95
        )
    assert Annotator("et", f"{tmp_path}/out/reduced/T/B/model")("De kat.")[0]["words"][1]["upos"] == "NOUN"
    again = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (again.stdout, again.stderr) == (first.stdout, "")
