"""Training lemmas that are likelier to be errors, in a treebank whose lemmas a program assigned."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from morphray.models.base.arrays import Ints
from morphray.models.lemmatizers.hashing import Hashes, hashes, paired
from morphray.models.lemmatizers.queries import Queries

_RARE = 5
_RELIABLE = 0.7
_STRAY = 0.2


def doubtful(queries: Queries, lemmas: pa.StringArray, counts: Ints) -> NDArray[np.bool_]:
    """`counts` says how many words have each pair of a query and a lemma."""
    offers, (owners, analyses), lower = queries.offers, queries.analyses, hashes(pc.utf8_lower(lemmas))
    offered = np.zeros(len(queries), bool)
    offered[owners[offers.lower.hashes[offers.lemmas[analyses]] == lower[owners]]] = True
    pairs, readings = paired(queries.lower.hashes, lower), paired(queries.lower.hashes, queries.tags)
    with_form, with_reading = _totals(pairs, counts), _totals(paired(readings, lower), counts)

    # No analysis gives the lemma, although analyses like the fitting one are mostly right.
    kinds = paired(np.append(offers.tags, np.uint64(0))[queries.fitting], queries.upos)
    unfounded = ~offered & (with_form < _RARE) & (_totals(kinds, offered) >= _RELIABLE * _totals(kinds))

    # The form's usual lemma, given regardless of a tag that has a lemma of its own: `gehört`, of `hören`.
    own = offered & (with_reading > 1) & (2 * with_reading > with_form)
    stray = (with_reading < _STRAY * with_form) & (_totals(readings, own) > 0)
    return np.logical_or(unfounded, stray)


def _totals(keys: Hashes, weights: Ints | NDArray[np.bool_] | None = None) -> NDArray[np.number]:
    """For each key, the sum of the weights of all that equal it."""
    inverse = np.unique(keys, return_inverse=True)[1]
    return np.bincount(inverse, weights)[inverse]
