"""The usable rows of a table: what reading a new log and reading with a fitted schema share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linkcast.data.columns import Columns
from linkcast.data.ids import IdColumn
from linkcast.data.names import TIME_PARTS, stem
from linkcast.data.splitting import check_unsplit, exploded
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
    split: str | None,
    time_format: str | None,
    insist: bool,
    as_text: Sequence[int] = (),
) -> Rows:
    """`time_format` and `insist` are as in `read_times`; `as_text` are columns of categories."""
    first = [positions[0] for positions in columns]
    compared = map(table.position, where.columns if where else ())
    frame = table.load({*columns[0], *columns[1], *columns[2], *as_text, *compared})
    if table.text:
        frame = _without_padding(table, frame, first[0], first[2])
    frame = exploded(table, exploded(table, frame, columns[0], split), columns[1], split)
    total, unfiltered = len(frame), frame
    frame = whole = frame[where.keeps(table, frame, time_format)] if where else frame
    src, dst = table.ids(frame, first[0]), table.ids(frame, first[1])
    if split is None:
        check_unsplit(table.names[first[0]], src, dst)
        check_unsplit(table.names[first[1]], dst, src)
    if not (linked := (src.codes >= 0) & (dst.codes >= 0)).all():
        frame, src, dst = frame[linked], src[linked], dst[linked]
    column = _time_column(table, frame, columns[2])
    try:
        times = read_times(column, time_format, insist=insist, decimal_comma=table.decimal_comma)
    except LinkcastError:
        if time_format or len(frame) == total:
            raise
        # The rows that were left out may tell the day from the month.
        times = read_times(column, read_times(_time_column(table, unfiltered, columns[2])).format)
    if not times.present.all():
        frame, src, dst = frame[times.present], src[times.present], dst[times.present]
    if len(frame) < len(whole):
        _check_continuations(table, whole.iloc[:2000, :100], first)
    return Rows(frame, src, dst, times, len(whole) - len(frame), total - len(whole))


def _without_padding(table: Table, frame: pd.DataFrame, src: int, time: int) -> pd.DataFrame:
    """Without empty rows, and the copies of the header that joining files leaves."""
    padding = (frame[src].isna() | (frame[src] == table.names[src])).to_numpy(copy=True)
    suspects, name = frame[padding], table.names[time]
    padding[padding] = suspects.isna().all(axis=1) | (
        (suspects[time] == name) & (not name.isdigit())
    )
    return frame[~padding] if padding.any() else frame


def _time_column(table: Table, frame: pd.DataFrame, positions: list[int]) -> pd.Series:
    """Several columns as one text: 2024, 3, 4, 9, 30 make "2024 03 04 09:30"."""
    if len(positions) == 1:
        return table.column(frame, positions[0])
    units = {position: stem(table.names[position]) for position in positions}
    if set(units.values()) <= set(TIME_PARTS):
        positions = sorted(positions, key=lambda position: TIME_PARTS.index(units[position]))
    joined, dated = np.full(len(frame), "", dtype=object), np.ones(len(frame), dtype=bool)
    for position in positions:
        cells, unit = IdColumn.of(frame[position]), units[position]
        texts = [text.removesuffix(" 00:00:00").zfill(2) for text in cells.texts]
        mark, end = (
            ":" if unit in TIME_PARTS[4:] else " ",
            ":00" * (unit == "hour" and position == positions[-1]),
        )
        joined += np.array(
            [*(mark + text + end * text.isdigit() for text in texts), ""], dtype=object
        )[cells.codes]
        dated &= (cells.codes >= 0) | (position != positions[0] and unit not in TIME_PARTS[:3])
    return pd.Series(joined, name=table.names[positions[0]]).where(dated)


def _check_continuations(table: Table, frame: pd.DataFrame, positions: list[int]) -> None:
    """Refuse an export that fills a column only in the first row of each order."""
    cells = frame.map(str, na_action="ignore").replace("", None)
    for position in set(positions) & set(cells):
        own, name = cells[position], table.names[position]
        if (
            gaps := own.isna()
            & cells[positions[1] if position != positions[1] else positions[0]].notna()
        ).sum() < 3:
            continue
        full = {}
        for other, column in cells.dropna(axis=1).items():
            groups = own.groupby(column)
            if (
                groups.nunique().max() == 1
                and 2 * (gaps & groups.ffill().notna() & (column == column.shift())).sum()
                > gaps.sum()
            ):
                full[table.names[other]] = (
                    column.nunique(),
                    table.dated(other) != (position == positions[2]),
                )
        merged = (
            position == positions[0]
            and cells[positions[2]][gaps].isna().all()
            and 10 * gaps.sum() > len(own)
        )
        if (full and own.nunique() > 1) or (merged and not gaps.iloc[0]):
            best = min(full, key=lambda other: full[other][::-1], default=None)
            advice = f"Use a column that is full, such as {best!r}, or fill" if best else "Fill"
            raise LinkcastError(
                f"In {table.origin}, {name!r} is blank in rows that continue the row above, so "
                f"they would be lost. {advice} it down. To drop them: where=\"`{name}` != ''\"."
            )
