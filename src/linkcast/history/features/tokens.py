"""The nodes' attributes as tokens, so that one cosine compares them all."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from linkcast.arrays import Floats, Ints
from linkcast.data import Schema
from linkcast.history.hashing import hash_rows, mix
from linkcast.history.history import History

Tokens = tuple[Ints, Ints]
"""A row and a hash for each token."""

_BINS = (3, 8)
"""A number is in one of few and in one of many quantile bins, so near values share more."""
_MOST_NUMBERS = 8
"""With more numeric columns than this, they are taken for the axes of one vector."""
_BANDS, _BITS = 24, 4


def node_tokens(history: History, table_rows: Ints) -> Tokens:
    """A node and a hash for each token in these rows of the node table. Kinds share none."""
    table = history.nodes
    parts: list[Tokens] = [(np.zeros(0, np.int64), np.zeros(0, np.uint64))]
    holds = np.zeros(len(table), bool)
    holds[table_rows] = True
    kinds = history.vocabulary.kinds[table.node]
    columns, names = _numeric_columns(history.schema, table.values.shape[1])
    for rows in (np.flatnonzero(holds & (kinds == kind)) for kind in (0, 1)):
        found = _numeric_tokens(table.values[np.ix_(rows, columns)], names) if len(rows) else ()
        parts += [(rows[row], _salted(token, n)) for n, (row, token) in enumerate(found)]
    for n, (row, word) in enumerate(table.words):
        parts.append((row[holds[row]], _salted(word[holds[row]], -1 - n)))
    row, token = map(np.concatenate, zip(*parts, strict=True))
    return table.node[row], hash_rows(token, kinds[row])


def _salted(tokens: Ints, salt: int) -> Ints:
    return hash_rows(tokens, np.full(len(tokens), salt))


def _numeric_columns(schema: Schema, width: int) -> tuple[Ints, np.ndarray]:
    """The columns of values that don't repeat a text, and the vector that each is an axis of."""
    owners = [attribute for attribute in schema.attributes for _ in attribute.names]
    if not owners:
        return np.arange(width), np.full(width, "")
    columns = np.flatnonzero([owner.categories is None for owner in owners])
    return columns, np.array([_vector_name(owners[column].column) for column in columns], str)


def _vector_name(column: str) -> str:
    """`image[7]` and `image_7` are both axes of `image`."""
    return re.sub(r"\[\d+\]$|\d+$", "", column)


def _numeric_tokens(values: Floats, vectors: np.ndarray) -> Iterator[Tokens]:
    """Indicators that are 1, then the bins of each vector, then those of the other numbers."""
    is_indicator = ((values == 0) | (values == 1)).all(axis=0)
    row, column = np.nonzero(values * is_indicator)
    yield row, hash_rows(column)
    values, vectors = values[:, ~is_indicator], vectors[~is_indicator]
    _, vector, widths = np.unique(vectors, return_inverse=True, return_counts=True)
    vector[widths[vector] <= _MOST_NUMBERS] = len(widths)
    for numbers in (values[:, vector == one] for one in np.unique(vector)):
        if numbers.shape[1] > _MOST_NUMBERS:
            given = np.flatnonzero(numbers.any(axis=1))
            yield _binned(given, _hyperplane_bins(numbers[given]))
            continue
        for number in numbers.T:  # A gap is held as 0.
            yield _binned(given := np.flatnonzero(number), _scalar_bins(number[given]))


def _binned(rows: Ints, bins: Ints) -> Tokens:
    band = np.tile(np.arange(bins.shape[1]), len(bins))
    return rows.repeat(bins.shape[1]), hash_rows(band, bins.ravel())


def _scalar_bins(numbers: Floats) -> Ints:
    """Quantile bins. A whole number may be the code of a category, so it is also itself."""
    shares = (pd.Series(numbers).rank().to_numpy() - 0.5) / len(numbers)
    own = [] if (numbers % 1).any() else [numbers.view(np.int32)]
    return np.column_stack([*((shares * bins).astype(np.int64) for bins in _BINS), *own])


def _hyperplane_bins(vectors: Floats) -> Ints:
    """Locality-sensitive hashes: the nearer two vectors are in angle, the more bins they share."""
    width = vectors.shape[1]
    planes = mix(hash_rows(np.arange(width * _BANDS * _BITS))).reshape(width, -1) / 2.0**64 - 0.5
    centre, spread = vectors.mean(axis=0, dtype=float), vectors.std(axis=0, dtype=float) + 1e-9
    scaled = np.arcsinh((vectors - centre.astype(np.float32)) / spread.astype(np.float32))
    sides = (scaled @ planes.astype(np.float32) > 0).reshape(len(vectors), _BANDS, _BITS)
    return np.packbits(sides, axis=2)[:, :, 0].astype(np.int64)
