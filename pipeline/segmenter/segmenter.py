"""Documents in, sentences of words out."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from morphray.models.base.arrays import Ints, Mask, bounds_of, mask
from morphray.pipeline.segmenter import kinds as k
from morphray.pipeline.segmenter.config import SegmenterConfig
from morphray.pipeline.segmenter.context import ContextBuilder, TokenArrays
from morphray.pipeline.segmenter.features import hashed
from morphray.pipeline.segmenter.kinds import has
from morphray.pipeline.segmenter.rules import (
    TokenSentences,
    apostrophes,
    find_sentences,
    read_stops,
    truncated,
)
from morphray.pipeline.segmenter.scorer import BoundaryScorer
from morphray.pipeline.segmenter.tokens import RawTokens
from morphray.pipeline.segments import TOKENS, Segments


class Segmenter:
    """Rules decide what is plain, and the language's scorer, if it has one, decides what is in doubt."""

    def __init__(self, config: SegmenterConfig) -> None:
        self._build_context = ContextBuilder(config)
        self._scorer = BoundaryScorer.load(config.scorer) if config.scorer else BoundaryScorer()
        self._split_contractions = ContractionTable(config.spelled_contractions())
        self._split_final_stop = config.split_final_stop

    def __call__(self, texts: pa.StringArray) -> Segments:
        if not len(texts):
            return Segments.from_tokens(pa.array([], TOKENS))
        context = self._build_context(texts)
        stops = self._scorer.revise_stops(context, read_stops(context))
        draft = self._scorer.revise_sentences(find_sentences(context, stops))
        joined = draft.owned & ~(np.roll(draft.starts, -1) & self._split_final_stop)
        joined[apostrophes(context)] = joined[truncated(context)] = joined[self._genitives(draft)] = True
        joined &= ~draft.starts
        return _to_segments(context.tokens, draft.starts[:-1], joined[:-1], self._split_contractions(context))

    def _genitives(self, draft: TokenSentences) -> Ints:
        """The endings of names, as in `Alice's`. After any other word they are clitics, as in `Geht's`."""
        context, statistics = draft.context, self._scorer.statistics
        at = context.where(k.GENITIVE)
        at = at[context.attached[at] & ~has(context.before[at], k.OPENER)]
        if not len(at):
            return at
        words, capital = hashed(context.forms(at - 1)).hashes, has(context.before[at], k.CAPITAL)
        inside = has(context.before[at - 1], k.WORD | k.COMMA) & ~draft.starts[at - 1]
        named = (inside & ~statistics.rarely_capital(words)) | (statistics("casing", words) == 0)
        is_name: Mask = statistics.always_capital(words) | (capital & named)
        return at[is_name]


class SplitContractions(NamedTuple):
    at: Ints  # [contractions], into tokens
    words: pa.StringArray  # [2 * contractions]


class ContractionTable:
    def __init__(self, spelled: dict[str, tuple[str, str]]) -> None:
        self._forms = pa.array(list(spelled), pa.string())
        self._words = pa.array(list(spelled.values()), pa.list_(pa.string()))

    def __call__(self, context: TokenArrays) -> SplitContractions:
        at = context.where(k.CONTRACTION)
        forms = context.forms(at)
        # In capitals and with no word to lead, it is an acronym: `Er war IM.`
        leads = has(context.after[at], k.WORD | k.QUOTE) & ~context.attached[at + 1]
        split = leads | ~mask(pc.utf8_is_upper(forms))
        rows = pc.index_in(forms.filter(split), self._forms)
        return SplitContractions(at[split], self._words.take(rows).flatten())


def _to_segments(
    tokens: RawTokens, starts_sentence: Mask, joined: Mask, contracted: SplitContractions
) -> Segments:
    """`joined` marks the tokens that are one word with the token before."""
    counts = (~joined).astype(np.intp)  # [tokens]: how many words begin at each
    in_run = joined | np.roll(joined, -1)
    whole = ~in_run[contracted.at]
    counts[contracted.at[whole]] = 2
    firsts = bounds_of(counts)  # [tokens + 1], into words

    parts = np.flatnonzero(in_run)
    run_bounds = np.append(np.flatnonzero(~joined[parts]), len(parts))
    runs = pa.ListArray.from_arrays(run_bounds.astype(np.int32), tokens.forms.take(tokens.ids[parts]))
    run_forms = pc.binary_join(runs, "")
    run_words = firsts[parts[run_bounds[:-1]]]
    contracted_words = (firsts[contracted.at[whole], None] + np.arange(2)).ravel()

    source = np.repeat(np.arange(len(counts)), counts)  # [words], into tokens
    ids, starts = tokens.ids[source], tokens.starts[source]
    lengths = pc.utf8_length(tokens.forms).to_numpy()[ids]
    lengths[run_words] = pc.utf8_length(run_forms).to_numpy()

    added = pc.dictionary_encode(pa.concat_arrays([run_forms, contracted.words.filter(np.repeat(whole, 2))]))
    ids[np.concatenate([run_words, contracted_words])] = len(tokens.forms) + added.indices.to_numpy()
    forms, ids = _distinct(pa.concat_arrays([tokens.forms, added.dictionary]), ids)

    sentences = np.flatnonzero(starts_sentence)
    return Segments(
        forms,
        ids,
        starts.astype(np.int32),
        (starts + lengths).astype(np.int32),
        firsts[np.append(sentences, len(counts))],
        np.searchsorted(sentences, tokens.document_bounds),
    )


def _distinct(forms: pa.StringArray, ids: Ints) -> tuple[pa.StringArray, Ints]:
    """The same words, with no form repeated or unused."""
    used = np.zeros(len(forms), bool)
    used[ids] = True
    encoded = pc.dictionary_encode(forms.filter(used))
    renumbered = np.zeros(len(forms), np.int32)
    renumbered[used] = encoded.indices.to_numpy()
    return encoded.dictionary, renumbered[ids]
