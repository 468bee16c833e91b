"""Which columns hold the source, the destination and the time."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from linkcast.data.dates import has_time_of_day, is_time_of_day
from linkcast.data.ends import choose_ends, undecided
from linkcast.data.names import CALENDAR, ENDS, MEASURE, TIME, TIME_PARTS, mentions, stem
from linkcast.data.numbers import is_number
from linkcast.data.tables import Table
from linkcast.data.tables.table import HEAD_ROWS, LEADING_COLUMNS
from linkcast.data.times import read_times
from linkcast.errors import LinkcastError

Columns = list[list[int]]
"""The positions of the source, the destination and the time. Each may have several."""


def listed(keys: Any) -> list[Any]:
    """An argument that takes one value or several, as a list."""
    return [] if keys is None else list(keys) if isinstance(keys, list | tuple) else [keys]


def choose_columns(table: Table, keys: Sequence[Any], others: Sequence[int] = ()) -> Columns:
    """The columns that the user gave, and the rest where only one reading makes sense."""
    if len(table.names) < 3:
        raise LinkcastError(
            f"{table.origin} has {len(table.names)} column(s), but a log needs three: who, with "
            "whom and when. Export all three, or say what parts them with sep= (--sep)."
        )
    src, dst, time = (list(map(table.position, listed(key))) for key in keys)
    if len(set(taken := src + dst + time)) < len(taken):
        raise LinkcastError("src, dst and time must be different columns.")
    if not time and table.declared.get("timeless"):
        raise LinkcastError(
            f"{table.origin} has no times: a KONECT file's third column is a weight."
        )
    free = [p for p in meaningful_columns(table) if p not in taken and p not in others]
    time = time or _time_columns(table, free, (not src) + (not dst))
    time += _time_of_day(table, time[0], free) if len(time) == 1 else []
    rest = [position for position in free if position not in time]
    ends = choose_ends(table, next(iter(src), None), next(iter(dst), None), rest)
    return [src or [ends[0]], dst or [ends[1]], time]


def meaningful_columns(table: Table, fewest: int = 3) -> list[int]:
    """The leading columns, less any that is empty or merely numbers a log's rows."""

    def idle(position: int, name: str) -> bool:
        if table.named and name not in ("", "#", "index") and not name.startswith("Unnamed:"):
            return False
        sample, rows = list(table.sample(position)), max(min(len(table.head), HEAD_ROWS), 10)
        counts = any(sample == [str(n + first) for n in range(rows)] for first in (0, 1))
        spare = position == 0 and len(table.names) > fewest
        return not sample or (spare and (table.named or (counts and fewest >= 3)))

    return [p for p, name in enumerate(table.names[:LEADING_COLUMNS]) if not idle(p, name)]


def check_positional_guess(table: Table, frame: pd.DataFrame, columns: Columns) -> None:
    """Refuse a headerless table of plain numbers that looks like `t u v` or `u v t weight`."""
    if table.named or columns[:2] != [[0], [1]] or len(frame) < 20:
        return
    sample = frame.iloc[:: len(frame) // 10**5 + 1, :LEADING_COLUMNS]
    numbers, time = [pd.to_numeric(c, errors="coerce") for _, c in sample.items()], columns[2][0]
    ascends = [c.is_monotonic_increasing and c.iloc[0] < c.iloc[-1] for c in numbers]
    t, u, v = (set(column) for column in numbers[:3])
    first = ascends[0] and len(u & v) > 0.6 * len(u | v) and len(t & u) < 0.2 * len(t | u)
    third = time == 3 and (ascends[2] or (numbers[3] % 1).any())
    if (first or third) and not ascends[time]:
        raise LinkcastError(
            f"{table.origin} has no header, and column {2 * third} looks like the time. If so, "
            f"give time={2 * third} (--time {2 * third}); if not, time={time}."
        )


def _time_columns(table: Table, free: list[int], ends: int) -> list[int]:
    """The first test that any column passes must leave one. `ends` of `free` are to be ids."""
    stems = {p: stem(table.names[p]) for p in free if stem(table.names[p]) not in ENDS}
    stamps = [p for p in stems if _numbers_are_dates(table, p)]
    dated = [p for p in stems if table.dated(p)]
    named = [p for p in stems if mentions(table.names[p], TIME)]
    named = [p for p in named if p in dated or table.mostly(p, is_number)]
    exact = {p for p in named if stems[p] in TIME - CALENDAR}
    dates = {*dated, *(p for p in stamps if p in named)}
    parts = [p for unit in TIME_PARTS for p in stems if stems[p] == unit]
    if (
        not (exact or dates)
        and len(parts) > 1
        and [stems[p] for p in parts] == TIME_PARTS[: len(parts)]
    ):
        return parts
    # An id such as 2000000000 looks like a Unix time, so that look alone counts only after the ids.
    for found in (
        exact & dates,
        exact | dates,
        named,
        [p for p in stamps if p in free[ends:]][-1:],
    ):
        if len(found) > 1:
            raise undecided(table, "time")
        if found:
            return list(found)
    values = pd.to_numeric(table.sample(stamps[0]), errors="coerce") if len(stamps) == 1 else [0]
    thin = np.ptp(values) > 100 * len(values)  # Too thinly spread for serial numbers.
    if thin or not 0 < len(free) - ends <= 2 - table.named or stems.get(free[-1]) in MEASURE:
        raise undecided(table, "time")
    return free[-1:]


def _time_of_day(table: Table, time: int, free: list[int]) -> list[int]:
    """The columns of the hour, where this one has bare dates. A workbook's end in 00:00:00."""
    if not table.dated(time) or table.mostly(
        time, lambda t: has_time_of_day(t.removesuffix(" 00:00:00"))
    ):
        return []
    own, stems = stem(table.names[time]), {p: stem(table.names[p]) for p in free if p != time}
    found = [p for p in stems if stems[p] in {*TIME, "hour", own.replace("date", "time")}]
    if time + 1 in stems and (not table.named or mentions(table.names[time + 1], TIME)):
        found.insert(0, time + 1)
    parts = [p for unit in TIME_PARTS[3:] for p in stems if stems[p] == unit]
    hourly = (
        parts
        and stems[parts[0]] == "hour"
        and all(t.isdigit() and int(t) < 24 for t in table.sample(parts[0]))
    )
    return [p for p in found if table.mostly(p, is_time_of_day)][:1] or (parts if hourly else [])


def _numbers_are_dates(table: Table, position: int) -> bool:
    numbers = pd.Series([text for text in table.sample(position)[:50] if is_number(text)])
    with suppress(LinkcastError):
        return read_times(numbers, decimal_comma=True).recognised().unit is not None
    return False
