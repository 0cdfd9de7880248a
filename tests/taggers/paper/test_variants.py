from dataclasses import replace

import numpy as np
import paper_toy
import pytest
import torch
import toy

from morphray.models.base.errors import MorphrayError
from morphray.models.data.labels import Label, label_accuracy
from morphray.models.taggers.neural import NeuralTagger
from morphray.models.taggers.paper.vectors import WordVectors
from morphray.models.training import loop
from morphray.models.training.config import SgdConfig
from morphray.models.training.loop import Trainer
from morphray.models.training.optimiser import Optimiser
from morphray.models.training.sources import TrainingExample
from morphray.pipeline import Annotator
from morphray.pipeline.training.builder import ModelBuilder
from morphray.pipeline.training.data import fingerprint
from morphray.pipeline.training.recipe import Recipe

each_variant = pytest.mark.parametrize(("decoder", "analyses"), paper_toy.VARIANTS)
VECTORS = WordVectors(["konijn", "kat"], np.full((2, 12), 0.5, np.float32))


def finish(training):
    list(training.run())
    return training.best()


def tags(tagging):
    return [tagging.tags[i] for i in tagging.words]


@each_variant
def test_a_sentence_is_tagged_alike_whatever_its_neighbours_and_their_order(decoder, analyses):
    tagger = paper_toy.untrained(decoder, analyses)
    sentences = [[row[0] for row in rows] for rows in toy.sentences(6)] + [["kat", "ü" * 999] * 60, ["."]]
    apart = [tagger.tag(paper_toy.batch([sentence])) for sentence in sentences]
    for step in (1, -1):
        together = tagger.tag(paper_toy.batch(sentences[::step]))
        assert tags(together) == [tag for one in apart[::step] for tag in tags(one)]
        assert np.allclose(together.confidence, np.hstack([t.confidence for t in apart[::step]]), atol=1e-5)


@each_variant
def test_every_weight_learns_from_every_step(decoder, analyses):
    """Workers that share gradients insist on it."""
    tagger, data = paper_toy.untrained(decoder, analyses, VECTORS), paper_toy.labelled(toy.examples(1))
    network, positions = tagger.network, np.arange(len(data.words))[None]
    network(
        network.inputs(data.batch), data.batch.words[positions], tagger.targets(data)(positions)
    ).backward()
    assert [name for name, p in network.named_parameters() if p.grad is None] == ["words.untrained.weight"]


@each_variant
def test_analyses_count_in_all_but_the_plain_taggers(decoder, analyses):
    tagger, batch = paper_toy.untrained(decoder, analyses), paper_toy.batch([["De", "kat"]])
    with_hints, without = tagger.tag(batch), tagger.tag(paper_toy.with_tags(batch, lambda _: []))
    assert np.array_equal(with_hints.confidence, without.confidence) == (analyses == "none")


@pytest.mark.parametrize(("decoder", "analyses"), [("mc", "emb-cat"), ("seq", "atn-tag")])
def test_a_tagger_learns_the_grammar_and_makes_a_whole_model(decoder, analyses, tmp_path):
    training_set = replace(
        paper_toy.training_set(decoder, analyses), tagger=paper_toy.config(decoder, analyses, VECTORS)
    )
    trained = finish(Trainer(training_set))
    words = trained.network.words
    konijn, kat = words(torch.tensor(words.number(paper_toy.batch([["konijn", "kat"]]).forms)))
    assert (konijn == 0.5).all()
    assert (kat != 0.5).all()
    without_xpos = [
        TrainingExample([word._replace(label=word.label._replace(xpos=None)) for word in example.words])
        for example in toy.examples(50)
    ]
    ModelBuilder(Recipe(lang="nl"), toy.featurizer(), []).save(
        training_set.tagger, trained, without_xpos, tmp_path
    )
    before, after = (
        t.tag(training_set.dev.batch) for t in (trained, NeuralTagger.load(training_set.tagger, tmp_path))
    )
    assert label_accuracy(training_set.dev, after) == label_accuracy(training_set.dev, before) == 100
    assert np.allclose(before.confidence, after.confidence, atol=0.02)
    found = Annotator("nl", str(tmp_path))("De oude kat.")[0]["words"][1]
    assert [found[key] for key in ("lemma", "upos", "xpos", "feats")] == ["oud", "ADJ", "ADJ", "Degree=Pos"]


def test_seq_refuses_partial_labels_and_mc_takes_them():
    words = toy.examples(1)[0].words
    partial = TrainingExample([word._replace(label=Label("NOUN", None, None)) for word in words])
    data = paper_toy.labelled([*toy.examples(20), partial])
    NeuralTagger.untrained(paper_toy.config("mc"), data)
    with pytest.raises(MorphrayError, match="all features"):
        NeuralTagger.untrained(paper_toy.config("seq"), data)


def test_sgd_decays_in_stages():
    network = paper_toy.untrained().network
    sgd = SgdConfig(learning_rate=2, decay=0.5, decay_steps=10)
    optimiser = Optimiser(network, toy.SCHEDULE.model_copy(update={"sgd": sgd}))
    bias, table = network.xpos_by_state.bias, network.words.trained
    for n_steps, rate in [(0, 2), (9, 2), (10, 1), (25, 0.5)]:
        before = torch.stack([bias[0], table.weight[1, 0]])
        (bias[0] + table(torch.tensor([[1]]))[0, 0]).backward()
        optimiser.step(0.5, n_steps)
        assert (before - torch.stack([bias[0], table.weight[1, 0]])).tolist() == pytest.approx([rate] * 2)


def test_a_run_with_sgd_resumes_as_if_undisturbed(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_PAUSES", -1)
    training_set = paper_toy.training_set(
        "seq", "emb-tag", epochs=2, sgd=SgdConfig(batch_sentences=40, decay=0.5, decay_steps=4)
    )
    assert training_set.step_words() == round(len(training_set.train.words) / 5)
    killed, resumed = Trainer(training_set), Trainer(training_set)
    next(progress for progress in killed.run() if (progress.epoch, progress.step) == (1, 2))
    killed.save(tmp_path / "state")
    resumed.restore(tmp_path / "state")
    a, b = (finish(training).network.state_dict().values() for training in (resumed, Trainer(training_set)))
    assert all(map(torch.equal, a, b))


def test_other_vectors_or_another_optimiser_give_another_checkpoint_folder():
    training_set, doubled = paper_toy.training_set(), WordVectors(VECTORS.words, 2 * VECTORS.values)
    others = [
        replace(training_set, tagger=paper_toy.config(vectors=VECTORS)),
        replace(training_set, tagger=paper_toy.config(vectors=doubled)),
        paper_toy.training_set(sgd=SgdConfig()),
    ]
    assert len({fingerprint(given, 1) for given in (training_set, *others)}) == 4


@pytest.mark.parametrize(
    ("tagger", "cause"),
    [
        ({"kind": "paper", "analyses": "emb-tag"}, "needs an `analyser`"),
        ({"kind": "paper", "categories": "absent"}, r"no absent\.yaml"),
        ({"kind": "other"}, "default or paper"),
        ({"decoder": "seq"}, "decoder"),
    ],
)
def test_a_recipe_that_cannot_work_is_refused(tagger, cause):
    with pytest.raises(MorphrayError, match=cause):
        Recipe.check({"lang": "et", "tagger": tagger}, "recipe")


def test_vabamorf_s_analyses_by_category_need_the_categories():
    recipe = {"lang": "et", "analyser": "vabamorf", "tagger": {"kind": "paper", "analyses": "emb-cat"}}
    with pytest.raises(MorphrayError, match="needs `categories: vabamorf`"):
        Recipe.check(recipe, "recipe")
