"""Edge features and node attributes: columns as float32, in an encoding that the schema keeps."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from linkcast.arrays import Floats
from linkcast.data.ids import IdColumn
from linkcast.data.numbers import distinct_texts, is_number, read_numbers
from linkcast.data.schema import Feature
from linkcast.errors import LinkcastError

MAX_CATEGORIES = 32


def choose_encoding(column: pd.Series, fewest: int = 0) -> Feature:
    """How to encode a column: numbers as they are, and anything else one-hot.

    Of over `MAX_CATEGORIES` values the commonest are kept, if they have more than `fewest` rows and
    more than one.
    """
    if column.dtype.kind in "biuf":
        return Feature(str(column.name))
    codes, texts = distinct_texts(column)
    numbers = np.array([is_number(text) for text in texts[:1000]], dtype=bool)
    seen = codes[(codes >= 0) & (codes < len(numbers))]
    if column.dtype != "category" and 10 * numbers[seen].sum() >= 9 * len(seen):
        return Feature(str(column.name))
    cells = IdColumn.of(column)
    counts = pd.Series(np.bincount(cells.codes[cells.codes >= 0]))
    counts = counts.groupby(cells.texts, sort=False).sum()
    if len(counts) > MAX_CATEGORIES:
        counts = counts[counts > max(fewest, 1)].sort_index().nlargest(MAX_CATEGORIES)
    return Feature(str(column.name), tuple(sorted(counts.index)))


def encode(
    features: Sequence[Feature], columns: Sequence[pd.Series | None], rows: int, decimal_comma: bool
) -> Floats:
    """The columns as a matrix. A gap, an unknown category and an absent column give zeros."""
    values = np.zeros((rows, sum(len(feature.names) for feature in features)), dtype=np.float32)
    start = 0
    for feature, column in zip(features, columns, strict=True):
        if column is not None and feature.categories is None:
            numbers = read_numbers(column, decimal_comma)
            if len(huge := numbers[np.abs(numbers) > np.finfo(np.float32).max]):
                raise LinkcastError(f"Column {column.name!r} holds {huge[0]}, too large. Fix it.")
            values[:, start] = np.nan_to_num(numbers) + 0.0  # Not -0.0, which hashes apart.
        elif column is not None and feature.categories:
            cells = IdColumn.of(column)
            category = cells.spread(pd.Index(feature.categories).get_indexer(cells.texts))
            values[category >= 0, start + category[category >= 0]] = 1
        start += len(feature.names)
    return values
