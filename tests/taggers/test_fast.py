"""Each fast path against the plain float32 network."""

import random
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
import torch
import toy
from cases import forms_of
from hypothesis import given
from hypothesis import strategies as st

from morphray.models import store
from morphray.models.config import ModelConfig
from morphray.models.data.batch import Batch
from morphray.models.data.labels import Label, LabelledBatch, LabelledWord
from morphray.models.model import Model
from morphray.models.taggers.fast import shortlist, tagger
from morphray.models.taggers.fast.floats import FloatEncoder
from morphray.models.taggers.fast.integers import IntegerEncoder
from morphray.models.taggers.fast.tagger import FastTagger
from morphray.models.taggers.neural import NeuralTagger
from morphray.pipeline.analysers.hints import TypeAnalyser

FORMS = [f"w{i}" for i in range(400)]


def tags_of(tagging):
    return np.array([" ".join(tagging.tags[i]) for i in tagging.words])


def only_doubts_differ(found, wanted):
    """Confidence is about UPOS and features, not XPOS."""
    ours, theirs = ([(t.tags[i].upos, t.tags[i].feats) for i in t.words] for t in (found, wanted))
    return all(a == b or sure < 0.6 for a, b, sure in zip(ours, theirs, wanted.confidence, strict=True))


def text(lengths, forms=FORMS, seed=0):
    choose = random.Random(seed).choices
    return [choose(forms, k=length) for length in lengths]


@pytest.fixture(scope="module")
def plain():
    """Random weights and 400 tags."""
    torch.manual_seed(0)
    words = [LabelledWord(form, form, Label("X", form[-1], f"Form={form}")) for form in FORMS]
    untrained = NeuralTagger.untrained(toy.TAGGER, LabelledBatch.from_sentences([words, words]))
    untrained.network.decoder.tag_vectors.data.normal_(std=4)
    untrained.network.decoder.xpos_by_part.data.normal_()
    untrained.network.types.embeddings.weight.data.normal_(std=3)
    return untrained


@given(st.lists(st.sampled_from([1, 2, 3, 8, 21, 100, 101, 250]), max_size=12))
def test_the_rearranged_network_gives_the_same(plain, lengths):
    batch = Batch.from_sentences(text(lengths))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tagger, "_WORDS_THAT_SHARE_TYPES", 150)
        patch.setattr(FloatEncoder, "sentences_at_once", 3)
        found, wanted = FastTagger(plain, None, FloatEncoder).tag(batch), plain.tag(batch)
    np.testing.assert_allclose(found.confidence, wanted.confidence, atol=1e-4)
    assert tags_of(found).tolist() == tags_of(wanted).tolist()


def test_eight_bits_give_nearly_the_same(plain):
    batch = Batch.from_sentences(text([1, 2, 3, 8, 21, 100, 101, 250] * 4))
    found, wanted = FastTagger(plain, None, IntegerEncoder).tag(batch), plain.tag(batch)
    assert np.abs(found.confidence - wanted.confidence).mean() < 0.02
    assert only_doubts_differ(found, wanted)


def test_tags_beyond_the_shortlist_are_still_found(plain, monkeypatch, tmp_path):
    monkeypatch.setattr(shortlist, "_STEPS", 300)
    monkeypatch.setattr(shortlist, "N_TAGS", 20)
    FastTagger.fitted(plain, Batch.from_sentences(text([10] * 1000))).save(tmp_path)
    loaded, batch = shortlist.Shortlist.load(tmp_path), Batch.from_sentences(text([10] * 500, seed=1))
    wanted = plain.tag(batch)
    listed = {plain.network.tagset.tags[i][1] for i in loaded.tags}
    assert np.mean([wanted.tags[i].feats not in listed for i in wanted.words]) > 0.002
    assert np.mean(tags_of(FastTagger(plain, loaded, FloatEncoder).tag(batch)) != tags_of(wanted)) <= 0.0005


def shipped(lang, encoder):
    """The plain tagger, the fast one, and what makes a batch for them."""
    folder = store.locate(lang)
    config = ModelConfig.load(folder)
    plain, hints = NeuralTagger.load(config.tagger, folder), TypeAnalyser(config.analyser, folder)
    fast = FastTagger(plain, shortlist.Shortlist.load(folder), encoder)
    return plain, fast, lambda sentences: hints(Batch.from_sentences(sentences))


@pytest.mark.parametrize("lang", ["et", "de"])
@pytest.mark.parametrize(
    ("encoder", "share", "drift"), [(FloatEncoder, 0.0005, 0.002), (IntegerEncoder, 0.02, 0.01)]
)
def test_a_shipped_model_changes_only_doubtful_tags(lang, encoder, share, drift):
    """Shuffled words are far more doubtful than text."""
    plain, fast, batch_of = shipped(lang, encoder)
    batch = batch_of(text([8] * 1500, forms_of(lang)))
    found, wanted = fast.tag(batch), plain.tag(batch)
    assert np.mean(tags_of(found) != tags_of(wanted)) <= share
    assert only_doubts_differ(found, wanted)
    assert np.abs(found.confidence - wanted.confidence).mean() < drift


@pytest.mark.parametrize("lang", ["et", "de"])
@pytest.mark.parametrize("encoder", [FloatEncoder, IntegerEncoder])
def test_no_sentence_depends_on_its_neighbours(lang, encoder):
    _, fast, batch_of = shipped(lang, encoder)
    sentences = text([1, 2, 5, 8, 13, 21, 130] * 40, forms_of(lang))
    together = fast.tag(batch_of(sentences))
    apart = [fast.tag(batch_of(sentences[a:b])) for a, b in pairwise([*range(14), 40, 150, len(sentences)])]
    assert tags_of(together).tolist() == np.concatenate([tags_of(part) for part in apart]).tolist()
    confidence = np.concatenate([part.confidence for part in apart])
    np.testing.assert_allclose(together.confidence, confidence, atol=1e-4)


@pytest.mark.parametrize(("has_vnni", "encoder"), [(True, IntegerEncoder), (False, FloatEncoder)])
def test_the_processor_decides_on_the_encoder(tiny_model, monkeypatch, has_vnni, encoder):
    monkeypatch.setattr(tagger, "has_vnni", lambda: has_vnni)
    assert isinstance(Model.load(tiny_model).tagger._encoder, encoder)


def test_integers_are_not_used_where_their_sums_would_saturate(monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    code = "from morphray.models.taggers.fast.integers import has_vnni; print(has_vnni())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_a_callers_autocast_changes_nothing(tiny_model):
    batch = Batch.from_sentences([["De", "konijnen", "zagen", "fietsen", "."]])
    with torch.autocast("cpu"):
        found = Model.load(tiny_model).annotate(batch).tagging
    assert found.confidence.tolist() == Model.load(tiny_model).annotate(batch).tagging.confidence.tolist()
