"""Several ids in one row: list cells, text such as "ann; bo", and columns such as `to` and `cc`."""

import re

import pandas as pd

from linkcast.data.ids import IdColumn
from linkcast.data.tables import Table
from linkcast.data.tables.frames import LISTS
from linkcast.errors import LinkcastError


def exploded(table: Table, frame: pd.DataFrame, ends: list[int], split: str | None) -> pd.DataFrame:
    """A row for each id in the columns `ends`, with that id in the first of them."""
    frame, first = frame.reset_index(drop=True), ends[0]
    lists = [p for p in ends if _has_lists(frame[p])]
    if not (lists or split or ends[1:]):
        return frame
    if lists == ends[:1] and (record := table.names[first].rpartition(".")[0]):
        fields = [p for p, name in enumerate(table.names) if name.rpartition(".")[0] == record]
        sizes = frame[first].str.len()  # items.qty goes with items.sku.
        frame = frame.explode(
            [p for p in fields if _has_lists(frame[p]) and frame[p].str.len().equals(sizes)], True
        )
    cells = pd.concat([frame[position].astype(object) for position in ends]).dropna()
    pieces = [_pieces(cell, split) for cell in cells]
    ids = pd.Series(pieces, cells.index, dtype=object).explode().dropna()
    return (
        frame.drop(columns=first).join(ids.rename(first))[frame.columns].sort_index(kind="stable")
    )


def check_unsplit(name: str, ids: IdColumn, other: IdColumn) -> None:
    """Refuse text that lists ids: its pieces are addresses, or are ids in other rows."""
    joined = "".join(ids.texts)
    for mark in filter(joined.__contains__, ",;|"):
        cells, known = [text for text in ids.texts if mark in text], {*ids.texts, *other.texts}
        lists = [
            cell
            for cell in cells[:200]
            if cell[0] + cell[-1] == "[]"
            or all("@" in piece or piece in known for piece in _pieces(cell, mark))
        ]
        if 2 * len(lists) > len(cells[:200]):
            raise LinkcastError(
                f"Column {name!r} seems to list ids, as in {lists[0][:60]!r}. For an event "
                f"each, give split={mark!r} (--split). If that is one id, give split=''."
            )


def _has_lists(column: pd.Series) -> bool:
    return (
        column.dtype.kind == "O"
        and not isinstance(column.dtype, pd.StringDtype | pd.CategoricalDtype)
        and any(issubclass(kind, LISTS) for kind in set(map(type, column.to_numpy())))
    )


def _pieces(cell: object, split: str | None) -> list:
    if not isinstance(cell, str):
        return list(cell) if isinstance(cell, LISTS) else [cell]
    if split and re.fullmatch(r"\[.*\]|\{.*\}", cell):  # A list as Python or PostgreSQL prints it.
        return list(filter(None, (piece.strip(" '\"") for piece in cell[1:-1].split(split))))
    return [piece.strip() for piece in (cell.split(split) if split else [cell]) if piece.strip()]
