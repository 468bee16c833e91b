"""Exploding rows that hold several ids: list cells, text such as "ann; bo", `to` and `cc`."""

import re
from itertools import chain

import pandas as pd

from linkcast.data.ids import IdColumn
from linkcast.data.tables.frames import LISTS
from linkcast.data.tables.table import Table
from linkcast.errors import LinkcastError


def exploded(table: Table, frame: pd.DataFrame, ends: list[int], split: str | None) -> pd.DataFrame:
    """A row for each id in the columns `ends`, with that id in the first of them."""
    if not isinstance(split, str | None):
        raise LinkcastError(f"split takes the text between ids, such as ';', not {split!r}.")
    if not ((lists := _has_lists(frame[ends[0]])) or split or ends[1:]):
        return frame
    frame, first = frame.reset_index(drop=True), ends[0]
    if lists and not ends[1:] and "." in table.names[first]:  # items.qty goes with items.sku.
        record, sizes = table.names[first].rpartition(".")[0] + ".", frame[first].str.len()
        fields = [p for p in frame if table.names[p].startswith(record) and _has_lists(frame[p])]
        frame = frame.explode([p for p in fields if frame[p].str.len().equals(sizes)], True)
    cells = pd.concat([frame[position].astype(object) for position in ends]).dropna()
    ids = cells.map(lambda cell: _pieces(cell, split)).explode().dropna().rename(first)
    return frame.drop(columns=first).join(ids)[frame.columns].sort_index(kind="stable")


def check_unsplit(name: str, ids: IdColumn, other: IdColumn) -> None:
    """Refuses ids that look like lists: in brackets, or of parts that recur or are known ids."""
    for mark in filter("".join(ids.texts).__contains__, ",;|"):
        cells, known = [cell for cell in ids.texts if mark in cell][:99], {*ids.texts, *other.texts}
        pieces = {cell: found for cell in cells if len(found := _pieces(cell, mark)) > 1}
        known = {one for one in chain(*pieces.values()) if "@" in one or one in known}
        varied = len(set(map(len, pieces.values()))) > 1
        recurring = varied and len(set(chain(*pieces.values()))) <= len(pieces)
        lists = [c for c in pieces if recurring or c[0] + c[-1] == "[]" or known >= {*pieces[c]}]
        if 2 * len(lists) > len(pieces):
            raise LinkcastError(
                f"Column {name!r} seems to list ids, as in {lists[0][:60]!r}. For an event "
                f"each, give split={mark!r} (--split). If that is one id, give split=''."
            )


def _has_lists(column: pd.Series) -> bool:
    nested = column.dtype == object or isinstance(column.dtype, pd.ArrowDtype)
    return nested and any(issubclass(kind, LISTS) for kind in set(map(type, column.to_numpy())))


def _pieces(cell: object, split: str | None) -> list:
    if not isinstance(cell, str):
        return list(cell) if isinstance(cell, LISTS) else [cell]
    if split and cell[:1] + cell[-1:] in ("[]", "{}"):  # As Python or PostgreSQL prints a list.
        return list(filter(None, (piece.strip(" '\"") for piece in cell[1:-1].split(split))))
    pieces = re.findall(f'(?s)((?:"[^"]*"|.)*?)(?:{re.escape(split)}|$)', cell) if split else [cell]
    return list(filter(None, map(str.strip, pieces)))  # The comma of "Doe, Jo" <jo@x.org> stays.
