"""Lists of ids and of pairs: what users ask a model about."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from linkcast.data.columns import meaningful_columns
from linkcast.data.ends import choose_ends
from linkcast.data.ids import Labels
from linkcast.data.schema import Schema
from linkcast.data.tables import Table, Wanted, open_table
from linkcast.data.vocabulary import Role
from linkcast.errors import LinkcastError


def read_pairs(source: Any, schema: Schema) -> pd.DataFrame:
    """`src, dst` of a table or a list of pairs, with ids as given and rows in their order."""
    if isinstance(source, list | tuple | np.ndarray):
        if not all(
            isinstance(pair, list | tuple | np.ndarray) and len(pair) == 2 for pair in source
        ):
            raise LinkcastError("Give pairs as a table of src and dst, or as a list of (src, dst).")
        source = pd.DataFrame(list(source), columns=["src", "dst"])
    table = open_table(source, Wanted(2, schema.columns, usual=schema.layout.for_others()))
    if table.head.empty:
        return pd.DataFrame({"src": [], "dst": []}, dtype=object)
    positions = _pair_columns(table, schema)
    frame = table.load(positions)
    if table.text:
        frame = frame.dropna(how="all")
    src, dst = (_ids(table, frame, position) for position in positions)
    if len(blank := np.flatnonzero(src.isna() | dst.isna())):
        raise LinkcastError(f"Pair {blank[0] + 1} in {table.origin} lacks an id. Fill or drop it.")
    return pd.DataFrame({"src": src, "dst": dst})


def read_ids(source: Any, schema: Schema | None = None, role: Role = "dst") -> Labels:
    """The ids in an iterable, or in a table: in the model's column, or else the first."""
    if not isinstance(source, str | os.PathLike) and not hasattr(source, "columns"):
        return np.fromiter(source if isinstance(source, Iterable) else [source], dtype=object)
    names = schema.columns if schema else ()
    table = open_table(source, Wanted(1, names, usual=(schema or Schema()).layout.for_others()))
    own = [name for name in (*names[role == "dst" :][:1], role) if not name.isdigit()]
    named = [position for position in map(table.find, own) if position is not None]
    if table.head.empty or not (found := named or meaningful_columns(table, fewest=1)):
        return np.zeros(0, dtype=object)
    return _ids(table, table.load(found[:1]), found[0]).dropna().to_numpy(dtype=object)


def _pair_columns(table: Table, schema: Schema) -> tuple[int, int]:
    for names in (schema.columns[:2], ("src", "dst")):
        src, dst = map(table.find, names)
        comparable = table.names == schema.header or not names[0].isdigit()
        if src is not None and dst is not None and comparable:
            return src, dst
    try:
        return choose_ends(table, None, None, meaningful_columns(table, fewest=2))
    except LinkcastError as error:
        raise LinkcastError(
            f"Cannot find the pairs in {table.origin}. {table.listing()} Name two src and dst."
        ) from error


def _ids(table: Table, frame: pd.DataFrame, position: int) -> pd.Series:
    if not table.text:
        return frame.iloc[:, position].reset_index(drop=True)
    ids = table.ids(frame, position)
    return pd.Series(np.append(ids.labels, np.nan)[ids.codes])
