"""Deciding whether a `label` column names the sources or the destinations."""

from typing import Any

import pandas as pd

from linkcast.data.rows import LogRows
from linkcast.data.tables import Table, listed
from linkcast.errors import LinkcastError

_SAMPLE, _LEAST_AGREEMENT = 100_000, 0.5


def label_columns(table: Table, rows: LogRows, label: Any) -> tuple[list[int], list[int]]:
    """The positions of the `label` columns that name sources, and those that name destinations.

    A label that the log lacks is passed over, since a node table may have it.
    """
    ends: tuple[list[int], list[int]] = [], []
    for position in (found for found in map(table.find, listed(label)) if found is not None):
        cells = rows.frame[position].iloc[:_SAMPLE].reset_index(drop=True).dropna().astype(str)
        shares = [_agreement(cells, ids.codes[cells.index]) for ids in (rows.src, rows.dst)]
        if max(shares) < _LEAST_AGREEMENT:
            raise LinkcastError(
                f"Column {table.names[position]!r} changes from row to row of one id, so it is no "
                "label. Use a column that names each source, or each destination."
            )
        ends[shares[1] >= shares[0]].append(position)
    return ends


def _agreement(cells: pd.Series, ids: Any) -> float:
    """The share of rows that repeat their id's row before. Without a repeated id, it is a half."""
    before = cells.groupby(ids).shift()
    return float(((cells == before).sum() + 0.5) / (before.count() + 1))
