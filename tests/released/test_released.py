"""What a release stored must open in every later one. Add a folder for each new format, and change none."""

import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from morphray.models import store
from morphray.pipeline import Annotator, read_words
from morphray.pipeline.analysers.stored import StoredAnalyses

RELEASES = sorted(Path(__file__).parent.glob("format-*"))
LEMMAS = "de hond slapen . de oud boer fietsen hier . de kat zagen .".split()  # noqa: SIM905


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_stored_output_and_its_model_open_whole(release):
    words = pa.table(read_words(str(release / "output")))
    assert words["lemma"].to_pylist() == LEMMAS
    text = "De honden slapen. De oude boer fietst hier. De katten zagen."
    again = [word for s in Annotator("nl", str(release / "model"))(text) for word in s["words"]]
    for column in ("lemma", "upos", "feats"):
        assert [word[column] for word in again] == words[column].to_pylist()


def test_a_teacher_of_format_1_gives_what_it_gave_without_the_hub():
    (sentence,) = Annotator("nl", str(RELEASES[0] / "teacher"))("Oude konijnen zagen hier ramen")
    assert [word["upos"] for word in sentence["words"]] == ["DET", "NOUN", "DET", "ADV", "PUNCT"]
    confidence = [word["confidence"] for word in sentence["words"]]
    assert confidence == pytest.approx([0.38, 0.23, 0.41, 0.87, 0.7], abs=0.02)


def test_the_stored_analyses_of_format_1_stay_as_they_were(tmp_path):
    folder, packed = shutil.copytree(RELEASES[0] / "model", tmp_path / "model"), "kat\tN\tkat\ten\t\t"
    pq.write_table(pa.table({"form": ["katten"], "analyses": [packed]}), folder / "analyses.parquet")
    assert StoredAnalyses.load(store.locate("nl", str(folder))).of_forms(["katten"]) == {"katten": packed}
