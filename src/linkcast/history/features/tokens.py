"""The nodes' attributes as tokens, so that one cosine compares them all."""

import numpy as np
import pandas as pd

from linkcast.arrays import Floats, Ints
from linkcast.history.hashing import hash_rows, mix
from linkcast.history.history import History

_BINS = (3, 8)
"""A number is in one of few and in one of many quantile bins, so near values share more."""
_MOST_NUMBERS = 8
"""With more numeric columns than this, they are taken for the axes of one vector."""
_BANDS, _BITS = 24, 4


def node_tokens(history: History, time: int) -> tuple[Ints, Ints]:
    """A node and a token's hash for each token that holds before `time`. Kinds share none."""
    table = history.nodes
    listed = np.unique(table.node[table.since < time])
    parts = []
    for kind in (0, 1):
        nodes = listed[history.vocabulary.kinds[listed] == kind]
        row, token = _dense_tokens(table.at(nodes, time - 1))
        parts.append((nodes[row], hash_rows(token, np.full(len(token), kind))))
    node, token = map(np.concatenate, zip(*parts, strict=True))
    return node, token


def _dense_tokens(values: Floats) -> tuple[Ints, Ints]:
    """The row and the hash of each token: an indicator that is 1, or a bin of the numbers."""
    is_indicator = ((values == 0) | (values == 1)).all(axis=0)
    row, column = np.nonzero(values * is_indicator)
    given = np.flatnonzero(values[:, ~is_indicator].any(axis=1))
    numbers = values[given][:, ~is_indicator]
    bins = _hyperplane_bins(numbers) if numbers.shape[1] > _MOST_NUMBERS else _quantiles(numbers)
    binned = hash_rows(np.tile(np.arange(bins.shape[1]), len(bins)), bins.ravel())
    return np.append(row, given.repeat(bins.shape[1])), np.append(hash_rows(column), binned)


def _quantiles(numbers: Floats) -> Ints:
    shares = (pd.DataFrame(numbers).rank().to_numpy() - 0.5) / max(len(numbers), 1)
    return np.hstack([(shares * bins).astype(np.int64) for bins in _BINS])


def _hyperplane_bins(vectors: Floats) -> Ints:
    """Locality-sensitive hashes: the nearer two vectors are in angle, the more bins they share."""
    width = vectors.shape[1]
    planes = mix(hash_rows(np.arange(width * _BANDS * _BITS))).reshape(width, -1) / 2.0**64 - 0.5
    scaled = np.arcsinh((vectors - vectors.mean(axis=0)) / (vectors.std(axis=0) + 1e-9))
    return (scaled @ planes > 0).reshape(len(vectors), _BANDS, _BITS) @ (1 << np.arange(_BITS))
