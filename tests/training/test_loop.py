from dataclasses import replace

import numpy as np
import pytest
import torch
import toy

from morphray.models.data.batch import Batch
from morphray.models.data.labels import Label, LabelledBatch, label_accuracy
from morphray.models.taggers.neural import NeuralTagger
from morphray.models.training import loop
from morphray.models.training.loop import Trainer
from morphray.models.training.sources import TrainingExample
from morphray.pipeline.training.data import fingerprint


def training_set(n=60, **schedule):
    return toy.featurizer().training_set(
        toy.TAGGER, toy.SCHEDULE.model_copy(update=schedule), toy.examples(n)
    )


def finish(training):
    list(training.run())
    return training.best()


def same_weights(a, b):
    return all(map(torch.equal, a.network.state_dict().values(), b.network.state_dict().values()))


@pytest.fixture(scope="module")
def tagger(tiny_model):
    return NeuralTagger.load(toy.TAGGER, tiny_model)


def test_context_decides_between_homonyms(tagger):
    tagging = tagger.tag(
        Batch.from_sentences([["De", "fietsen", "zagen", "."], ["De", "zagen", "fietsen", "."]])
    )
    assert [tagging.tags[i][:2] for i in tagging.words] == [
        *[("DET", "LID"), ("NOUN", "N"), ("VERB", "WW"), ("PUNCT", "LET")] * 2
    ]


def test_a_sentence_is_tagged_alike_whatever_its_neighbours(tagger):
    sentences = [[row[0] for row in rows] for rows in toy.sentences(20)] + [["nieuw"] * 250]
    together = tagger.tag(Batch.from_sentences(sentences))
    apart = [tagger.tag(Batch.from_sentences([sentence])) for sentence in sentences]
    assert [together.tags[i] for i in together.words] == [one.tags[i] for one in apart for i in one.words]
    assert np.allclose(together.confidence, np.concatenate([one.confidence for one in apart]), atol=1e-4)


def test_completing_keeps_what_a_label_says(tagger):
    words = list(toy.examples(1)[0].words)
    words[0] = words[0]._replace(label=Label("ADV", None, None))
    words[1] = words[1]._replace(label=Label(None, "LET", None))
    tagging = tagger.complete(toy.featurizer().labelled([TrainingExample(words)]))
    assert tagging.tags[tagging.words[0]].upos == "ADV"
    assert tagging.tags[tagging.words[1]].xpos == "LET"


def test_the_seed_decides_the_weights():
    assert same_weights(finish(Trainer(training_set())), finish(Trainer(training_set())))
    assert not same_weights(finish(Trainer(training_set())), finish(Trainer(training_set(seed=2))))


def test_a_run_resumed_within_an_epoch_ends_as_an_undisturbed_one(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_PAUSES", -1)
    killed = Trainer(training_set())
    next(progress for progress in killed.run() if (progress.epoch, progress.step) == (1, 2))
    killed.save(tmp_path / "state")
    resumed = Trainer(training_set())
    resumed.restore(tmp_path / "state")
    assert same_weights(finish(resumed), finish(Trainer(training_set())))


def test_training_stops_early_and_keeps_its_best_epoch(monkeypatch):
    scores = iter([50, 70, 60, 65, 99])
    monkeypatch.setattr(LabelledBatch, "right_tags", lambda *_: np.array([next(scores) / 100]))
    training = Trainer(training_set(epochs=9, patience=2))
    states = [training.progress.epoch and training._network.merge.weight.clone() for _ in training.run()]
    assert len(states) == 4
    assert torch.equal(training.best().network.merge.weight, states[1])


def test_saving_costs_no_accuracy(tmp_path):
    given = training_set(200)
    trained = finish(Trainer(given))
    trained.save(tmp_path)
    before, after = (t.tag(given.dev.batch) for t in (trained, NeuralTagger.load(toy.TAGGER, tmp_path)))
    assert label_accuracy(given.dev, after) == label_accuracy(given.dev, before) > 95
    assert np.allclose(before.confidence, after.confidence, atol=0.02)


def test_any_change_gives_another_checkpoint_folder():
    given = training_set()
    others = [
        training_set(61),
        training_set(seed=2),
        replace(given, dev=given.train),
        replace(given, repeats=given.repeats * 2),
    ]
    assert fingerprint(given, 1) == fingerprint(training_set(), 1)
    assert (
        len({fingerprint(given, 1), fingerprint(given, 2), *(fingerprint(other, 1) for other in others)}) == 6
    )
