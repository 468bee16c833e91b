"""The usable rows of a table: what reading a new log and adopting a later one share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linkcast.data.columns import Columns
from linkcast.data.ids import IdColumn
from linkcast.data.tables import Filter, Table
from linkcast.data.times import Times, read_times
from linkcast.errors import LinkcastError


@dataclass(frozen=True)
class Rows:
    """The rows that have both ids and a time and pass the filter, in the table's order."""

    frame: pd.DataFrame
    src: IdColumn
    dst: IdColumn
    times: Times
    skipped: int
    filtered: int


def read_rows(
    table: Table,
    columns: Columns,
    where: Filter | None,
    time_format: str | None,
    *,
    insist: bool = False,
    as_text: Sequence[int] = (),
) -> Rows:
    """`time_format` and `insist` are as in `read_times`; `as_text` are columns of categories."""
    typed = {columns.src, columns.dst, columns.time, *as_text}
    typed |= {table.position(name) for name in where.columns} if where else set()
    frame = table.load(typed)
    if table.text:
        frame = _without_padding(table, frame, columns)
    total = len(frame)
    if where:
        frame = frame[where.keeps(table, frame, time_format)]
    passed = len(frame)
    src, dst = table.ids(frame, columns.src), table.ids(frame, columns.dst)
    if table.text:
        _check_quotes(table, src, dst)
    if not (linked := (src.codes >= 0) & (dst.codes >= 0)).all():
        frame, src, dst = frame[linked], src[linked], dst[linked]
    column = _time_column(table, frame, columns)
    times = read_times(column, time_format, insist=insist, decimal_comma=table.decimal_comma)
    if not times.present.all():
        frame, src, dst = frame[times.present], src[times.present], dst[times.present]
    return Rows(frame, src, dst, times, passed - len(frame), total - passed)


def _without_padding(table: Table, frame: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """Without empty rows, and the copies of the header that joining files leaves."""
    src = frame.iloc[:, columns.src]
    padding = (src.isna() | (src == table.names[columns.src])).to_numpy(copy=True)
    suspects = frame[padding]
    name = table.names[columns.time]
    headers = (suspects.iloc[:, columns.time] == name) & (not name.isdigit())
    padding[padding] = suspects.isna().all(axis=1) | headers
    return frame[~padding] if padding.any() else frame


def _check_quotes(table: Table, *columns: IdColumn) -> None:
    for ids in columns:
        if "\n" in "".join(ids.texts):
            first_line = next(text for text in ids.texts if "\n" in text).partition("\n")[0]
            raise LinkcastError(
                f"In {table.origin}, the id that starts {first_line[:40]!r} runs over several "
                'lines. Look there for a stray quote (").'
            )


def _time_column(table: Table, frame: pd.DataFrame, columns: Columns) -> pd.Series:
    column = table.column(frame, columns.time)
    if columns.time_of_day is None:
        return column
    clock = table.column(frame, columns.time_of_day).astype(str).fillna("")
    days = column.astype(str).str.removesuffix(" 00:00:00")
    return pd.Series(np.where(column.isna(), None, days + " " + clock), name=column.name)
