import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from morphray.models.base.arrays import bounds_of
from morphray.models.taggers.windows import CONTEXT, LONGEST, Windows


@given(st.lists(st.integers(1, 450), max_size=12), st.integers(1, 500))
def test_each_word_is_answered_for_once_from_within_its_sentence(lengths, n_words):
    bounds = bounds_of(lengths)
    sentence_of = np.repeat(np.arange(len(lengths)), lengths)
    windows = Windows.of(bounds)
    answered = []
    for group in windows.batches(np.arange(len(windows.starts)), n_words):
        positions = windows.positions(group)
        assert positions.shape[1] <= LONGEST
        assert (sentence_of[positions] == windows.sentences[group, None]).all()
        answered += positions[windows.in_core(group)].tolist()
    assert sorted(answered) == list(range(sum(lengths)))


def test_only_long_sentences_are_cut_and_their_windows_overlap():
    windows = Windows.of(bounds_of([LONGEST, LONGEST + 1]))
    assert windows.sentences.tolist() == [0, 1, 1]
    assert windows.ends[1] - windows.starts[2] == 2 * CONTEXT
