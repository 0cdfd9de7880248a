import numpy as np
import paper_toy
import pyarrow as pa
import pytest
import torch
from torch import nn

from morphray.models.base.errors import MorphrayError
from morphray.models.data.batch import Batch
from morphray.models.data.categories import categorise, load_categories
from morphray.models.taggers.paper.analyses import AnalysisEmbeddings, AnalysisMasks, Attention, symbols_of
from morphray.models.taggers.paper.spelling import LONGEST, SpellingEncoder, Spellings, alphabet_of
from morphray.models.taggers.paper.vectors import WordVectors
from morphray.models.taggers.paper.words import UNKNOWN, WordEmbeddings

TAGS = {"both": ["S:sg", "A:pl", "S:pl", "S:sg"], "one": ["S:sg"], "odd": ["D:x"], "none": []}
BATCH = paper_toy.with_tags(Batch.from_sentences([list(TAGS)]), TAGS.get)


def offered(config, batch=BATCH):
    offers = AnalysisMasks.of(batch, config, symbols_of(BATCH, config))
    return torch.from_numpy(offers.marks[offers.of_types])


def randomised(module, config):
    """The embedding of each symbol by its name."""
    nn.init.normal_(module.symbols)
    return dict(zip(symbols_of(BATCH, config), module.symbols, strict=True))


def test_tag_embeddings_are_summed_over_distinct_tags():
    config = paper_toy.config(analyses="emb-tag")
    module = AnalysisEmbeddings(config, symbols_of(BATCH, config))
    m = randomised(module, config)
    expected = [m["S:sg"] + m["A:pl"] + m["S:pl"], m["S:sg"], m["D:x"], torch.zeros(12)]
    torch.testing.assert_close(module(offered(config)), torch.stack(expected))


def test_category_embeddings_are_summed_within_a_category_and_joined_across():
    config = paper_toy.config(analyses="emb-cat")
    module = AnalysisEmbeddings(config, symbols_of(BATCH, config))
    f, nothing = randomised(module, config), torch.zeros(3)
    expected = [
        [f["Number=Sing"] + f["Number=Plur"], nothing, f["POS=S"] + f["POS=A"]],
        [f["Number=Sing"], nothing, f["POS=S"]],
        [nothing, f["Other=x"], f["POS=D"]],
        [nothing] * 3,
    ]
    torch.testing.assert_close(module(offered(config)), torch.stack([*map(torch.cat, expected)]))


@pytest.mark.parametrize(
    ("analyses", "names"),
    [("atn-tag", ["A:pl", "S:pl", "S:sg"]), ("atn-cat", ["Number=Plur", "Number=Sing", "POS=A", "POS=S"])],
)
def test_attention_averages_what_is_offered_and_nothing_else(analyses, names):
    config = paper_toy.config(analyses=analyses)
    module = Attention(config, len(symbols_of(BATCH, config)), 5)
    embeddings, states = randomised(module, config), torch.randn(4, 5)
    memory = torch.stack([embeddings[name] for name in names])
    odds = (memory @ module.query.weight @ states[0]).exp()
    weights = module.weights(states, offered(config))
    torch.testing.assert_close(weights[0, offered(config)[0]], odds / odds.sum())
    assert not weights[~offered(config)].any()
    contexts = torch.stack([odds @ memory / odds.sum(), torch.zeros(12)])
    expected = module.merge(torch.cat([contexts, states[[0, 3]]], dim=1)).tanh()
    torch.testing.assert_close(module(states, offered(config))[[0, 3]], expected)


def test_a_new_tag_still_offers_its_known_values():
    new = paper_toy.with_tags(Batch.from_sentences([["new"]]), lambda _: ["A:sg"])
    assert offered(paper_toy.config(analyses="emb-tag"), new).sum() == 0
    assert offered(paper_toy.config(analyses="emb-cat"), new).sum() == 2


def test_an_attribute_may_mean_something_else_in_a_verb():
    table = load_categories("vabamorf")
    assert categorise("S", ["sg", "n", "new"], table) == ({"Number": {"Sing"}, "Case": {"Nom"}}, ["new"])
    assert categorise("V", ["n"], table)[0]["Person"] == {"1"}
    assert len(set(table.values())) == len(table)


def test_a_spelling_is_a_bilstm_s_last_states_whatever_is_padded():
    forms, alphabet = ["raudteejaamadesse", "a", "koer", "ja", "tänaval", "?"], list("adejkorstu")
    encoder = SpellingEncoder(paper_toy.config(), len(alphabet))
    plain = nn.LSTM(12, 12, bidirectional=True)
    reverse = {f"{name}_reverse": weights for name, weights in encoder.backwards.state_dict().items()}
    plain.load_state_dict(encoder.forwards.state_dict() | reverse)

    def alone(form):
        numbers = torch.tensor([alphabet.index(c) + 1 if c in alphabet else 0 for c in form])
        return plain(encoder.characters(numbers))[1][0].flatten()

    chosen = np.array([4, 0, 2, 2, 5, 1, 3, 0])
    expected = torch.stack([alone(forms[i]) for i in chosen])
    torch.testing.assert_close(encoder(Spellings.of(pa.array(forms), alphabet), chosen), expected)


def test_an_endless_form_keeps_both_its_ends():
    spellings = Spellings.of(pa.array(["a" + "b" * 100_000 + "c"]), list("abc"))
    assert spellings.characters.tolist() == [1, *[2] * (LONGEST - 2), 3]


def test_a_character_seen_once_is_unknown():
    assert alphabet_of(pa.array(["ab", "cd", "a"]), np.array([1, 2, 1])) == list("acd")


def test_only_singletons_become_unk_half_of_the_time_and_only_in_training():
    torch.manual_seed(0)
    words = WordEmbeddings(["ja", "harv"], [], 1)
    words.trained.weight.data[:, 0] = torch.arange(3)
    numbers = words.number(pa.array(["Ja", "ja", "harv"]))
    words.set_frequencies(numbers)
    shown = torch.tensor(numbers).repeat(2000)
    shares = (words(shown)[:, 0] == UNKNOWN).view(-1, 3).float().mean(0)
    assert shares.tolist() == [0, 0, pytest.approx(0.5, abs=0.04)]
    assert torch.equal(words.eval()(shown)[:, 0].long(), shown)


def read(tmp_path, content, width=2):
    (tmp_path / "a.vec").write_bytes(content.encode())
    return WordVectors.read(str(tmp_path / "a.vec"), width)


def test_vectors_are_read_in_lower_case(tmp_path):
    vectors = read(tmp_path, "3 2\nKoer 1 2 \nkoer 3 4 \n\u00a0 5 -6e-1 \n")
    assert vectors.words == ["koer", "\u00a0"]
    assert np.allclose(vectors.values, [[1, 2], [5, -0.6]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "line 1"),
        ("koer 1 2\n", "line 1"),
        ("1 3\nkoer 1 2 3\n", "word_width"),
        ("2 2\nkoer 1 2\nkass 1\n", "line 3"),
        ("1 2\nkoer 1 nan\n", "line 2"),
        ("2 2\nkoer 1 2\n", "announces 2 vectors and holds 1"),
    ],
)
def test_a_bad_vector_file_is_refused(tmp_path, content, cause):
    with pytest.raises(MorphrayError, match=cause):
        read(tmp_path, content)


def test_a_word_has_its_pretrained_vector_even_if_training_lacks_it():
    vectors = WordVectors(["konijn", "kat"], np.array([[1] * 12, [2] * 12], np.float32))
    words = paper_toy.untrained(vectors=vectors).network.words.eval()
    konijn, kat, hond, nieuw = words(torch.tensor(words.number(pa.array(["Konijn", "kat", "hond", "nieuw"]))))
    assert (konijn.tolist(), kat.tolist()) == ([1] * 12, [2] * 12)
    assert torch.equal(nieuw, words.trained.weight[UNKNOWN])
    assert 0 < (hond - nieuw).abs().max() < 2
