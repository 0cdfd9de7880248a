"""Each fast path against the plain float32 network."""

import random

import numpy as np
import pytest
import torch
import toy
from cases import forms_of
from hypothesis import given
from hypothesis import strategies as st

from morphray.models import store
from morphray.models.batch import Batch
from morphray.models.config import SHORTLIST_FILE, ModelConfig
from morphray.models.labels import Label, Labelled, Word
from morphray.models.model import Model
from morphray.models.taggers.fast import shortlist, tagger
from morphray.models.taggers.fast.tagger import FastTagger
from morphray.models.taggers.neural import NeuralTagger
from morphray.pipeline.analysers.hints import Hints

FORMS = [f"w{i}" for i in range(400)]


def tags_of(tagging):
    return np.array([" ".join(tagging.tags[i]) for i in tagging.words])


def text(lengths, forms=FORMS, seed=0):
    choose = random.Random(seed).choices
    return [choose(forms, k=length) for length in lengths]


@pytest.fixture(scope="module")
def plain():
    """Random weights and 400 tags."""
    torch.manual_seed(0)
    words = [Word(form, form, Label("X", form[-1], f"Form={form}")) for form in FORMS]
    untrained = NeuralTagger.untrained(toy.TAGGER, Labelled.from_sentences([words, words]))
    untrained.network.decoder.tag_vectors.data.normal_(std=4)
    untrained.network.decoder.xpos_by_part.data.normal_()
    untrained.network.types.embeddings.weight.data.normal_(std=3)
    return untrained


@given(st.lists(st.sampled_from([1, 2, 3, 8, 21, 100, 101, 250]), max_size=12))
def test_the_rearranged_network_gives_the_same(plain, lengths):
    batch = Batch.from_sentences(text(lengths))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tagger, "_WORDS_THAT_SHARE_TYPES", 150)
        patch.setattr(tagger, "_SENTENCES_AT_ONCE", 3)
        found, wanted = FastTagger(plain, None).tag(batch), plain.tag(batch)
    np.testing.assert_allclose(found.confidence, wanted.confidence, atol=1e-4)
    assert tags_of(found).tolist() == tags_of(wanted).tolist()


def test_tags_beyond_the_shortlist_are_still_found(plain, monkeypatch, tmp_path):
    monkeypatch.setattr(shortlist, "_STEPS", 300)
    monkeypatch.setattr(shortlist, "N_TAGS", 20)
    FastTagger.fitted(plain, Batch.from_sentences(text([10] * 1000))).save(tmp_path)
    loaded, batch = shortlist.Shortlist.load(tmp_path), Batch.from_sentences(text([10] * 500, seed=1))
    wanted = plain.tag(batch)
    listed = {plain.network.tagset.tags[i][1] for i in loaded.tags}
    assert np.mean([wanted.tags[i].feats not in listed for i in wanted.words]) > 0.002
    assert np.mean(tags_of(FastTagger(plain, loaded).tag(batch)) != tags_of(wanted)) <= 0.0005


@pytest.mark.parametrize("lang", ["et", "de"])
def test_a_shipped_model_changes_at_most_one_tag_in_two_thousand(lang):
    folder = store.locate(lang)
    config, fast = ModelConfig.load(folder), Model.load(folder).tagger
    forms = forms_of(lang)
    sentences = text([8] * 1500, forms)
    batch = Hints(config.analyser, folder)(Batch.from_sentences(sentences))
    found, wanted = fast.tag(batch), NeuralTagger.load(config.tagger, folder).tag(batch)
    assert isinstance(fast, FastTagger)
    assert np.mean(tags_of(found) != tags_of(wanted)) <= 0.0005
    assert np.abs(found.confidence - wanted.confidence).mean() < 0.002

    alone = fast.tag(Hints(config.analyser, folder)(Batch.from_sentences(sentences[:3])))
    assert tags_of(alone).tolist() == tags_of(found)[:24].tolist()


def test_a_model_that_replaces_another_does_not_inherit_its_shortlist(tiny_model, tmp_path):
    store.publish(store.locate("et"), str(tmp_path))
    assert (tmp_path / SHORTLIST_FILE).exists()
    store.publish(tiny_model, str(tmp_path))
    assert not (tmp_path / SHORTLIST_FILE).exists()
