"""Loading a table's usable rows, for a first log and for later input alike."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from linkcast.data.columns import Columns
from linkcast.data.dates import is_date
from linkcast.data.ids import IdColumn
from linkcast.data.schema import NO_DESTINATION, Schema
from linkcast.data.splitting import check_unsplit, exploded
from linkcast.data.tables import Filter, Table
from linkcast.data.times import Times, joined_times, read_times
from linkcast.errors import LinkcastError


class LogRows(NamedTuple):
    """The rows that have both ids and a time and pass the filter, in the table's order."""

    frame: pd.DataFrame
    src: IdColumn
    dst: IdColumn
    times: Times
    skipped: int
    filtered: int


def read_rows(
    table: Table, columns: Columns, rules: Schema, where: Filter | None, insist: bool
) -> LogRows:
    """Loads the rows, splits cells of several ids, filters them and parses their times.

    `rules` gives the time's format, `split`, the target and any categories. `insist` is passed on
    to `parse_dates`.
    """
    u, v, t = ((positions or columns[0])[0] for positions in columns)
    filters = where, Filter(rules.target, rules.header) if rules.target else None
    exact = [table.position(name) for one in filters if one for name in one.columns]
    exact += [p for f in rules.features if f.categories and (p := table.find(f.column)) is not None]
    frame = table.load({*columns[0], *columns[1], *columns[2], *exact})
    frame = _without_padding(table, frame, u, t) if table.text else frame
    frame, unsplit = exploded(table, frame, columns[0], rules.split), len(frame)
    every = exploded(table, frame, columns[1], rules.split) if columns[1] else frame
    frame = passed = every[where.keeps(table, every, rules.clock.format)] if where else every
    src = table.ids(frame, u)
    dst = table.ids(frame, v) if columns[1] else IdColumn.of([NO_DESTINATION] * len(frame))
    if rules.split is None or (rules.split and len(every) == unsplit):  # Perhaps the wrong text.
        check_unsplit(table.names[u], src, dst)
        check_unsplit(table.names[v], dst, src)
    if not (linked := (src.codes >= 0) & (dst.codes >= 0)).all():
        frame, src, dst = frame[linked], src[linked], dst[linked]

    def times_of(rows: pd.DataFrame, time_format: str | None) -> Times:
        column = joined_times([table.column(rows, position) for position in columns[2]])
        return read_times(column, time_format, insist, table.decimal_comma)

    try:
        times = times_of(frame, rules.clock.format)
    except LinkcastError:  # The rows that were left out may tell the day from the month.
        times = times_of(frame, rules.clock.format or times_of(every, None).format)
    if not times.present.all():
        frame, src, dst = frame[times.present], src[times.present], dst[times.present]
    if len(frame) < len(passed):
        _check_continuations(table, passed.iloc[:1000, : max(u, v, t, 50) + 1], u, v, t)
    return LogRows(frame, src, dst, times, len(passed) - len(frame), len(every) - len(passed))


def _without_padding(table: Table, frame: pd.DataFrame, src: int, time: int) -> pd.DataFrame:
    """The frame without empty rows, and without the copies of the header in joined files."""
    padding = (frame[src].isna() | (frame[src] == table.names[src])).to_numpy(copy=True)
    suspects, name = frame[padding], table.names[time]
    headers = (suspects[time] == name) & (not name.isdigit())
    padding[padding] = suspects.isna().all(axis=1) | headers
    return frame[~padding] if padding.any() else frame


def _check_continuations(table: Table, frame: pd.DataFrame, src: int, dst: int, time: int) -> None:
    """Refuse an export that fills a column only in the first row of each order."""
    cells = frame.astype(str).replace("", np.nan).reset_index(drop=True)
    for position, other in (src, dst), (dst, src), (time, dst):
        own, name, full = cells[position], table.names[position], {}
        if (gaps := (own.isna() & cells[other].notna())[1:]).sum() < 3:
            continue
        for p, column in cells.dropna(axis=1).items():  # Which decide it, and go on in its gaps?
            goes_on = (groups := own.groupby(column)).ffill().notna() & (column == column.shift())
            if goes_on[1:][gaps].mean() > 0.5 and groups.nunique().max() == 1:
                full[table.names[p]] = table.mostly(p, is_date) != (position == time), len(groups)
        merged_cells = position == src and gaps.mean() > 0.1 and cells[time][1:][gaps].isna().all()
        if (full or merged_cells) and own.nunique() > 1:
            use = f"Use a full one, such as {min(full, key=full.__getitem__)!r}. " if full else ""
            raise LinkcastError(
                f"In {table.origin}, column {name!r} is blank in rows that continue the row above. "
                f"{use}Fill it down to keep them, or drop them with where=\"`{name}` != ''\"."
            )
