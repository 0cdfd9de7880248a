import paper_toy
import pytest
import torch
from torch import nn

from morphray.models.taggers.paper.decoders import MulticlassDecoder, SequenceDecoder
from morphray.models.taggers.paper.values import EDGE, FeatureValues
from morphray.models.taggers.tagset import Tagset

TAGS = [("ADJ", "Case=Nom|Number=Plur"), ("ADV", "_"), ("NOUN", "Case=Gen|Number=Sing"), ("NOUN", "Case=Nom")]
VALUES = FeatureValues(Tagset(TAGS, ["_"]))


def made(kind, analyses="none", n_words=6):
    torch.manual_seed(0)
    decoder = kind(paper_toy.config(analyses=analyses), VALUES, 5)
    for weights in decoder.parameters():
        nn.init.normal_(weights, std=0.4)
    return decoder, torch.randn(n_words, 24), torch.rand(n_words, 5) < 0.5


def plain_scores(decoder, state, offered, before):
    """The scores of one word's next value, by torch's own LSTM cell."""
    cell = nn.LSTMCell(24 + 12, 12)
    cell.weight_ih.data = torch.cat([decoder.from_state.weight, decoder.from_value.weight], dim=1)
    cell.weight_hh.data, cell.bias_ih.data = decoder.from_hidden.weight, decoder.from_state.bias
    cell.bias_hh.data.zero_()
    memory = None
    for value in [EDGE, *before]:
        memory = cell(torch.cat([state, decoder.values[value]]), memory)
    attention = decoder.output.attention
    return decoder.output.linear(attention(memory[0], offered) if attention else memory[0])


def test_a_tag_is_its_sequence_and_back():
    assert [VALUES.name(sequence) for sequence in VALUES.sequences] == TAGS
    assert [VALUES.names[value] for value in VALUES.sequences[3]] == ["NOUN", "Case=Nom", "", ""]


def test_mc_is_a_softmax_over_whole_tags():
    decoder, states, offered = made(MulticlassDecoder)
    gold, scores = torch.tensor([0, 1, 2, 3, 1, 2]), decoder.output.linear(states)
    loss, _ = decoder.loss(states, offered, nn.functional.one_hot(gold).bool())
    torch.testing.assert_close(loss, nn.functional.cross_entropy(scores, gold, reduction="sum"))
    sequences, confidence = decoder.predict(states, offered, None)
    assert [*map(VALUES.name, sequences)] == [TAGS[tag] for tag in scores.argmax(1)]
    torch.testing.assert_close(confidence, scores.softmax(1).amax(1))


@pytest.mark.parametrize("analyses", ["none", "atn-cat"])
def test_seq_s_loss_is_that_of_one_word_and_one_step_at_a_time(analyses):
    decoder, states, offered = made(SequenceDecoder, analyses)
    gold, expected = [1, 0, 3, 2, 1, 3], 0
    for state, own, tag in zip(states, offered, gold, strict=True):
        values = [*(value for value in VALUES.sequences[tag] if value != EDGE), EDGE]
        for step, value in enumerate(values):
            expected -= plain_scores(decoder, state, own, values[:step]).log_softmax(0)[value]
    loss, _ = decoder.loss(states, offered, nn.functional.one_hot(torch.tensor(gold)).bool())
    torch.testing.assert_close(loss, expected)


@pytest.mark.parametrize("analyses", ["none", "atn-tag"])
def test_seq_decodes_a_batch_as_it_would_each_word(analyses):
    decoder, states, offered = made(SequenceDecoder, analyses, 20)
    sequences, confidences = decoder.predict(states, offered, None)
    assert len({int(sequence.count_nonzero()) for sequence in sequences}) > 1
    for state, own, sequence, confidence in zip(states, offered, sequences, confidences, strict=True):
        values, chance = [], 1
        while EDGE not in values:
            possible = decoder.may_follow[values[-1] if values else EDGE]
            odds = plain_scores(decoder, state, own, values).exp() * possible
            values.append(int(odds.argmax()))
            chance *= odds.max() / odds.sum()
        assert VALUES.name(sequence) == VALUES.name(values)
        torch.testing.assert_close(confidence, chance)


def test_seq_gives_tags_that_training_never_saw_and_only_well_formed_ones():
    decoder, states, offered = made(SequenceDecoder, n_words=300)
    found = {VALUES.name(sequence) for sequence in decoder.predict(5 * states, offered, None).sequences}
    assert found - set(TAGS)
    for upos, feats in found:
        assert upos in ("ADJ", "ADV", "NOUN")
        categories = [feature.partition("=")[0] for feature in feats.split("|")]
        assert categories in (["_"], ["Case"], ["Number"], ["Case", "Number"])


@pytest.mark.parametrize("kind", [MulticlassDecoder, SequenceDecoder])
def test_a_decoder_keeps_to_what_is_allowed(kind):
    decoder, states, offered = made(kind, n_words=100)
    allowed = torch.rand(100, 4).argsort(1) < 2
    for sequence, own in zip(decoder.predict(states, offered, allowed).sequences, allowed, strict=True):
        assert own[TAGS.index(VALUES.name(sequence))]
