"""Reading the lists of ids and of pairs that users ask a model about."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from linkcast.data.ends import choose_ends, meaningful_columns
from linkcast.data.ids import Labels
from linkcast.data.schema import Schema
from linkcast.data.tables import Table, Wanted, open_table
from linkcast.data.vocabulary import Role
from linkcast.errors import LinkcastError


def read_pairs(source: Any, schema: Schema) -> pd.DataFrame:
    """`src, dst` of a table or a list of pairs, with ids as given and rows in their order."""
    if isinstance(source, sequence := (list, tuple, np.ndarray)):
        if not all(isinstance(pair, sequence) and len(pair) == 2 for pair in source):
            raise LinkcastError("Give pairs as a table of src and dst, or as a list of (src, dst).")
        source = pd.DataFrame(list(source), columns=["src", "dst"])
    table = open_table(source, Wanted(2, schema.columns, usual=schema.layout.hint))
    if table.head.empty:
        return pd.DataFrame({"src": [], "dst": []}, dtype=object)
    frame = table.load(positions := _pair_columns(table, schema))
    src, dst = (_ids(table, frame.dropna(how="all") if table.text else frame, p) for p in positions)
    if len(blank := np.flatnonzero(src.isna() | dst.isna())):
        raise LinkcastError(f"Pair {blank[0] + 1} in {table.origin} lacks an id. Fill or drop it.")
    return pd.DataFrame({"src": src, "dst": dst})


def read_ids(source: Any, schema: Schema | None = None, role: Role = "dst") -> Labels:
    """The ids in an iterable, or in a table: in the model's column, or else the first."""
    if not isinstance(source, str | os.PathLike) and not hasattr(source, "columns"):
        return np.fromiter(source if isinstance(source, Iterable) else [source], dtype=object)
    schema = schema or Schema()
    table = open_table(source, Wanted(1, schema.columns, usual=schema.layout.hint))
    own = [name for name in (schema.columns[role == "dst"], role) if not name.isdigit()]
    named = [position for position in map(table.find, own) if position is not None]
    if table.head.empty or not (found := named or meaningful_columns(table, fewest=1)):
        return np.zeros(0, dtype=object)
    return _ids(table, table.load(found[:1]), found[0]).dropna().to_numpy(dtype=object)


def _pair_columns(table: Table, schema: Schema) -> list[int]:
    for names in (schema.columns[:2], ("src", "dst")):
        found = [position for position in map(table.find, names) if position is not None]
        if len(found) == 2 and (table.names == schema.header or not names[0].isdigit()):
            return found
    with suppress(LinkcastError):
        return choose_ends(table, [], [], meaningful_columns(table, fewest=2))
    raise LinkcastError(f"{table.origin} has no pairs. {table.listing()} Name two src and dst.")


def _ids(table: Table, frame: pd.DataFrame, position: int) -> pd.Series:
    if not table.text:
        return frame[position].reset_index(drop=True)
    ids = table.ids(frame, position)
    return pd.Series(np.append(ids.labels, np.nan)[ids.codes])
