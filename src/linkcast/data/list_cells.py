"""Attributes whose cells hold several values: a vector, or a list of tags."""

import re

import numpy as np
import pandas as pd

from linkcast.data.ids import canonical_text
from linkcast.data.tables.frames import LISTS
from linkcast.errors import LinkcastError

_SEVERAL = (*LISTS, tuple, set, frozenset)
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_PRINTED = re.compile(rf"[\[{{(]\s*{_NUMBER}((,\s*|\s+){_NUMBER})+\s*[\]}})]")
"""A list of numbers as JSON, NumPy or PostgreSQL writes it."""
_SAMPLE = 200


def plain_columns(column: pd.Series, is_vector: bool | None) -> pd.DataFrame:
    """A column without lists: a vector becomes `name[0]`, `name[1]`..., and tags become text.

    If `is_vector` is None, it is inferred from the cells.
    """
    filled = column.dropna()
    if column.dtype.kind != "O" or not len(filled):
        return column.to_frame()
    sample = [cell for cell in filled[:_SAMPLE] if not isinstance(cell, _SEVERAL) or len(cell)]
    if is_vector or (is_vector is None and _are_vectors(list(map(_items, sample)))):
        return _axes(column)
    untyped = column.dtype == object or isinstance(column.dtype, pd.ArrowDtype)
    if untyped and any(issubclass(kind, _SEVERAL) for kind in set(map(type, filled))):
        return column.astype(object).map(_joined, na_action="ignore").astype("category").to_frame()
    return column.to_frame()


def _items(cell: object) -> list:
    if isinstance(cell, str) and _PRINTED.fullmatch(cell.strip()):
        return [float(number[0]) for number in re.finditer(_NUMBER, cell)]
    return list(cell) if isinstance(cell, _SEVERAL) else []


def _are_vectors(cells: list[list]) -> bool:
    """Whether lists of numbers are vectors. Whole numbers are tags, unless a cell repeats one."""
    items = [item for cell in cells for item in cell]
    if not items or not all(isinstance(item, int | float | np.number) for item in items):
        return False
    repeats = len(set(map(len, cells))) == 1 and any(len(set(cell)) < len(cell) for cell in cells)
    return repeats or any(item % 1 for item in items)


def _axes(column: pd.Series) -> pd.DataFrame:
    cells = [cell if isinstance(cell, LISTS) else _items(cell) for cell in column]
    lengths = np.array(list(map(len, cells)))
    vectors = np.full((len(cells), lengths.max()), np.nan, np.float32)
    unread = [cell for cell in column[lengths == 0].dropna() if len(str(cell).strip("[]{} "))]
    try:
        if unread or not lengths.any():
            raise ValueError
        vectors[lengths > 0] = np.array([cell for cell in cells if len(cell)], np.float32)
    except (TypeError, ValueError) as error:
        raise LinkcastError(
            f"Column {column.name!r} holds vectors, but not all are numbers of one length. "
            "Correct those cells, or leave them empty."
        ) from error
    names = [f"{column.name}[{axis}]" for axis in range(vectors.shape[1])]
    return pd.DataFrame(vectors, column.index, names)


def _joined(cell: object) -> str:
    tags = cell if isinstance(cell, _SEVERAL) else [cell]
    return "; ".join(sorted(canonical_text(tag) for tag in tags if tag is not None))
