import sys

import pytest

from morphray.jobs.cli import main


@pytest.fixture
def ending(monkeypatch, capsys):
    """A command line's exit status, and what it wrote to standard error."""

    def run(line):
        monkeypatch.setattr(sys, "argv", ["morphray", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, capsys.readouterr().err

    return run


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("export out", 2, "--format"),
        ("tag --lnag nl", 2, "--lnag"),
        ("tga", 2, "tga"),
        ("tag --lang nl file.txt", 1, "`< file.txt`"),
    ],
)
def test_a_mistake_is_one_line(ending, line, status, cause):
    code, said = ending(line)
    assert (code, said.count("\n")) == (status, 1)
    assert cause in said


@pytest.mark.parametrize(("line", "status"), [("", 2), ("tag --help", 0), ("--version", 0)])
def test_help_is_no_error(ending, line, status):
    assert ending(line) == (status, "")


@pytest.mark.parametrize(
    ("option", "message"),
    [("--features Case,case", "feature 'case': it has Case, Number"), ("--upos noun", "'noun': it has NOUN")],
)
def test_evaluate_refuses_names_that_the_gold_file_lacks(ending, tmp_path, option, message):
    (tmp_path / "gold.conllu").write_text("1\tkat\tkat\tNOUN\tN\tCase=Nom|Number=Sing" + "\t_" * 4)
    assert message in ending(f"evaluate {tmp_path}/gold.conllu --lang nl {option}")[1]
