"""The fast tagger against the plain float32 network."""

import os
import random
import subprocess
import sys
from itertools import pairwise

import numba
import numpy as np
import pytest
import torch
from cases import forms_of
from hypothesis import given, settings
from hypothesis import strategies as st
from numba.core.codegen import get_host_cpu_features
from safetensors.numpy import load_file

from morphray.models import store
from morphray.models.config import ModelConfig
from morphray.models.data.batch import Batch
from morphray.models.data.labels import Label, LabelledBatch, LabelledWord
from morphray.models.taggers.config import SHORTLIST_FILE, TaggerConfig
from morphray.models.taggers.fast import kernels, shortlist, tagger
from morphray.models.taggers.fast.quantized import TILE_COLUMNS, QuantizedLinear, multiply
from morphray.models.taggers.fast.tagger import FastTagger
from morphray.models.taggers.neural import NeuralTagger
from morphray.pipeline.analysers.hints import TypeAnalyser

FORMS = [f"w{i}" for i in range(400)]
ODD = TaggerConfig(embedding_width=7, type_width=19, hidden_width=13, output_width=17)


def tags_of(tagging):
    return np.array([" ".join(tagging.tags[i]) for i in tagging.words])


def assert_only_near_ties_differ(found, wanted, share):
    """Confidence is about UPOS and features, not XPOS."""
    ours, theirs = ([(t.tags[i].upos, t.tags[i].feats) for i in t.words] for t in (found, wanted))
    assert all(a == b or sure < 0.55 for a, b, sure in zip(ours, theirs, wanted.confidence, strict=True))
    assert np.sum(tags_of(found) != tags_of(wanted)) <= 1 + share * len(found.words)


def text(lengths, forms=FORMS, seed=0):
    choose = random.Random(seed).choices
    return [choose(forms, k=length) for length in lengths]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A tagger with random weights, 400 tags, and widths that fill no tile."""
    torch.manual_seed(0)
    words = [LabelledWord(form, form, Label("X", form[-1], f"Form={form}")) for form in FORMS]
    untrained = NeuralTagger.untrained(ODD, LabelledBatch.from_sentences([words, words]))
    untrained.network.decoder.tag_vectors.data.normal_(std=4)
    untrained.network.decoder.xpos_by_part.data.normal_()
    untrained.network.types.embeddings.weight.data.normal_(std=3)
    untrained.save(folder := tmp_path_factory.mktemp("random"))
    return folder


@pytest.fixture(scope="module")
def pair(folder):
    return NeuralTagger.load(ODD, folder), FastTagger.load(folder)


@given(st.lists(st.sampled_from([1, 2, 3, 8, 21, 100, 101, 250]), max_size=40))
@settings(max_examples=25)
def test_it_gives_what_the_plain_network_gives(pair, lengths):
    batch = Batch.from_sentences(text(lengths))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tagger, "_WORDS_AT_ONCE", 150)
        patch.setattr(tagger, "_SENTENCES_AT_ONCE", 29)
        patch.setattr(tagger, "_TYPES_AT_ONCE", 50)
        wanted, found = (one.tag(batch) for one in pair)
    np.testing.assert_allclose(found.confidence, wanted.confidence, atol=0.06)
    assert_only_near_ties_differ(found, wanted, 0.015)


@pytest.mark.parametrize("n_inputs", [1, 128, 2000])
def test_the_largest_sums_do_not_overflow(n_inputs):
    weights = np.ones((2, n_inputs)) * [[1], [-1]]
    found = kernels.linear(QuantizedLinear.of(weights, np.zeros(2)), np.ones((1, n_inputs), np.float32))
    np.testing.assert_allclose(found[0], [n_inputs, -n_inputs], rtol=0.002)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_8_bit_sums_do_not_overflow(sign):
    layer, sums = (
        QuantizedLinear.for_bytes(np.full((1, 128), float(sign))),
        np.zeros((6, TILE_COLUMNS), np.int32),
    )
    numba.njit(multiply)(layer, np.full((6, 128), 255, np.uint8), 1, sums)
    assert sums[0, 0] * layer.units[0] + layer.bias[0] == pytest.approx(sign * 128 * 127, rel=0.04)


def test_tags_beyond_the_shortlist_are_still_found(folder, pair, monkeypatch, tmp_path):
    monkeypatch.setattr(shortlist, "_STEPS", 300)
    monkeypatch.setattr(shortlist, "N_TAGS", 8)
    plain, batch = pair[0], Batch.from_sentences(text([10] * 500, seed=1))
    plain.save(tmp_path)
    shortlist.save_shortlist(plain, Batch.from_sentences(text([10] * 1000)), tmp_path)
    wanted = plain.tag(batch)
    listed = {plain.network.tagset.tags[i][1] for i in load_file(tmp_path / SHORTLIST_FILE)["tags"]}
    assert np.mean([wanted.tags[i].feats not in listed for i in wanted.words]) > 0.02
    assert np.mean(tags_of(FastTagger.load(tmp_path).tag(batch)) != tags_of(wanted)) <= 0.01


@pytest.fixture(scope="module", params=["et", "de", "nl"])
def shipped(request):
    """A model's folder, and what makes a batch of shuffled words, which are far more doubtful than text."""
    folder = store.locate(request.param)
    hints, forms = TypeAnalyser(ModelConfig.load(folder).analyser, folder), forms_of(request.param)
    return folder, lambda lengths, part=slice(None): hints(Batch.from_sentences(text(lengths, forms)[part]))


def test_a_shipped_model_changes_only_near_ties(shipped):
    folder, batch_of = shipped
    batch = batch_of([8] * 1500)
    found, wanted = (
        FastTagger.load(folder).tag(batch),
        NeuralTagger.load(ModelConfig.load(folder).tagger, folder).tag(batch),
    )
    assert np.mean(tags_of(found) != tags_of(wanted)) <= 0.004
    assert np.abs(found.confidence - wanted.confidence).mean() < 0.003


def test_a_sentence_gets_exactly_the_same_in_any_batch(shipped):
    (folder, batch_of), lengths = shipped, [1, 2, 5, 8, 13, 21, 130] * 40
    together, fast = FastTagger.load(folder).tag(batch_of(lengths)), FastTagger.load(folder)
    apart = [
        fast.tag(batch_of(lengths, slice(*ends))) for ends in pairwise([*range(14), 40, 150, len(lengths)])
    ]
    assert tags_of(together).tolist() == np.concatenate([tags_of(part) for part in apart]).tolist()
    assert together.confidence.tolist() == np.concatenate([part.confidence for part in apart]).tolist()


def test_a_processor_without_wide_vectors_gives_exactly_the_same_and_needs_no_torch(folder, pair, tmp_path):
    sentences = text([1, 7, 30] * 10)
    code = f"""
import sys, pathlib
from morphray.models.data.batch import Batch
from morphray.models.taggers.fast.tagger import FastTagger
found = FastTagger.load(pathlib.Path({str(folder)!r})).tag(Batch.from_sentences({sentences}))
print(found.tags, found.words.tolist(), found.confidence.tolist(), "torch" in sys.modules)
"""
    plainest = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", code], text=True, env=os.environ | plainest)
    found = pair[1].tag(Batch.from_sentences(sentences))
    assert output == f"{found.tags} {found.words.tolist()} {found.confidence.tolist()} False\n"


@pytest.mark.parametrize("features", ["+avx2", "+avx2,+avx512bw", "+avx2,+avx512bw,+avx512vnni"])
def test_each_set_of_instructions_multiplies_exactly(features):
    if not set(features.split(",")) <= set(get_host_cpu_features().split(",")):
        pytest.skip("this processor lacks them")
    code = """
import numba, numpy as np
from morphray.models.taggers.fast.quantized import QuantizedLinear, multiply, padded_widths
rng = np.random.default_rng(0)
weights = rng.normal(size=(70, 130))
for layer, low, high, kind in (
    (QuantizedLinear.of(weights, np.zeros(70)), -4095, 4096, np.int16),
    (QuantizedLinear.for_bytes(weights), 0, 256, np.uint8),
):
    n_inputs, n_sums = padded_widths(layer)
    inputs, sums = rng.integers(low, high, (12, n_inputs), kind), np.zeros((12, n_sums), np.int32)
    numba.njit(multiply)(layer, inputs, 12, sums)
    whole = layer.weights.transpose(0, 2, 1, 3).reshape(n_sums, n_inputs).astype(np.int64)
    assert sums.any() and (sums == inputs @ whole.T).all()
"""
    target = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features}
    subprocess.run([sys.executable, "-c", code], env=os.environ | target, check=True)
