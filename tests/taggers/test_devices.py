"""Sixteen-bit products against float32."""

import random

import numpy as np
import pytest
import torch
from cases import forms_of

from morphray.models import store
from morphray.models.config import ModelConfig
from morphray.models.data.batch import Batch
from morphray.models.taggers.default import network
from morphray.models.taggers.neural import NeuralTagger
from morphray.pipeline.analysers.hints import TypeAnalyser


def tags(device):
    folder = store.locate("de")
    config, choose = ModelConfig.load(folder), random.Random(0).choices
    forms = forms_of("de")
    batch = TypeAnalyser(config.analyser, folder)(
        Batch.from_sentences(choose(forms, k=8) for _ in range(1000))
    )
    tagging = NeuralTagger.load(config.tagger, folder, device).tag(batch)
    return np.array([" ".join(tagging.tags[i]) for i in tagging.words]), tagging.confidence


def assert_only_near_ties_differ(found, wanted):
    (found_tags, found_confidence), (wanted_tags, confidence) = found, wanted
    assert 0 < np.abs(found_confidence - confidence).max() < 0.02
    assert np.mean(found_tags != wanted_tags) < 0.002
    assert (confidence[found_tags != wanted_tags] < 0.52).all()


def test_half_precision_changes_only_near_ties(monkeypatch):
    wanted = tags("cpu")
    monkeypatch.setattr(network, "half_precision", lambda _: torch.autocast("cpu", torch.float16))
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # oneDNN has no float16 LSTM on most CPUs
    assert_only_near_ties_differ(tags("cpu"), wanted)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_changes_only_near_ties():
    assert_only_near_ties_differ(tags("cuda"), tags("cpu"))
