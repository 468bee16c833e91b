"""Which columns hold the source, the destination and the time."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from linkcast.data.dates import has_time_of_day, is_date, is_time_of_day
from linkcast.data.ends import choose_ends, choose_source, meaningful_columns, undecided
from linkcast.data.names import AMOUNT, ENDS, INSTANT, MEASURE, TIME, TIME_PARTS, mentions, stem
from linkcast.data.numbers import is_number
from linkcast.data.tables import Table, listed
from linkcast.data.times import read_times
from linkcast.errors import LinkcastError

Columns = list[list[int]]  # The positions of src, dst and time, each of which may have several.


def choose_columns(table: Table, keys: Sequence[Any], others: Sequence[int] = ()) -> Columns:
    """The positions of src, dst and time: those in `keys`, or else the only ones that fit.

    A key of False means that there is no such column. The columns in `others` are never chosen.
    """
    alone, keys = keys[1] is False, [None if key is False else key for key in keys]
    if len(table.names) < 3 - alone:
        raise LinkcastError(
            f"{table.origin} has {len(table.names)} column(s), but a log needs three: who, with "
            "whom and when. Export all three, or say what parts them with sep= (--sep)."
        )
    src, dst, time = (list(map(table.position, listed(key))) for key in keys)
    if len(set(taken := src + dst + time)) < len(taken):
        raise LinkcastError("src, dst and time must be different columns.")
    if not time and table.declared.get("timeless"):
        raise LinkcastError(f"{table.origin} has no times: KONECT's third column is a weight.")
    stems = {p: stem(table.names[p]) for p in meaningful_columns(table)}
    free = {p: name for p, name in stems.items() if p not in taken and p not in others}
    time = time or _time_columns(table, free, (not src) + (not dst and not alone))
    time += _time_of_day(table, time[0], free) if len(time) == 1 else []
    rest = [p for p in free if p not in time]
    if alone:
        return [src or [choose_source(table, rest)], [], time]
    ends = choose_ends(table, src[:1], dst[:1], rest)
    return [src or [ends[0]], dst or [ends[1]], time]


def lacks_destination(table: Table, keys: Sequence[Any], features: Sequence[int]) -> bool:
    """Whether the table has no destinations: just a source, a sure time and amounts."""
    try:
        src, _, time = choose_columns(table, (keys[0], False, keys[2]), features)
    except LinkcastError:
        return False
    name = table.names[time[0]]
    timed = keys[2] is not None or mentions(name, TIME) or table.mostly(time[0], is_date)
    rest = set(meaningful_columns(table, 2) if table.named else range(len(table.names)))
    return timed and all(
        table.mostly(p, is_number)
        and not mentions(table.names[p], ENDS)
        and (p in features or mentions(table.names[p], AMOUNT))
        for p in rest - {*src, *time}
    )


def check_positional_guess(table: Table, frame: pd.DataFrame, columns: Columns) -> None:
    """Refuse a headerless table of plain numbers that looks like `t u v` or `u v t weight`."""
    if table.named or columns[:2] != [[0], [1]] or len(frame) < 20:
        return
    sample, time = frame[:: len(frame) // 10**4 + 1], columns[2][0]
    numbers = [pd.to_numeric(sample[p], errors="coerce") for p in range(time + 1)]
    ascends = [c.is_monotonic_increasing and c.iloc[0] < c.iloc[-1] for c in numbers]
    t, u, v = map(set, numbers[:3])
    first = ascends[0] and len(u & v) > 0.6 * len(u | v) and len(t & u) < 0.2 * len(t | u)
    rival = 2 if time == 3 and (ascends[2] or (numbers[3] % 1).any()) else 0
    if (first or rival) and not ascends[time]:
        raise LinkcastError(
            f"{table.origin} has no header, and column {rival} looks like the time. If so, give "
            f"time={rival} (--time {rival}); if not, time={time}."
        )


def _time_columns(table: Table, free: dict[int, str], ends: int) -> list[int]:
    """The time's columns, by a series of tests. The first that finds any must find just one.

    `free` holds the stems of the unused columns' names, and `ends` of them are to be ids.
    """
    dated = {p for p in free if free[p] not in ENDS and table.mostly(p, is_date)}
    stamps = [p for p in free if free[p] not in ENDS and _numbers_are_dates(table, p)]
    named = {p for p in free if free[p] not in ENDS and mentions(table.names[p], TIME)}
    named = {p for p in named if p in dated or table.mostly(p, is_number)}
    exact, dates = {p for p in named if free[p] in INSTANT}, dated | (named & set(stamps))
    if not exact | dates and len(parts := _parts(free, TIME_PARTS)) > 1:
        return parts
    # An id such as 2000000000 looks like a Unix time, so that look alone counts only after the ids.
    late = {p for p in stamps[-1:] if p in list(free)[ends:]}
    if found := exact & dates or exact | dates or named or late:
        if len(found) > 1:
            raise undecided(table, "time")
        return list(found)
    values = pd.to_numeric(table.sample(stamps[0]), errors="coerce") if len(stamps) == 1 else [0]
    thin = np.ptp(values) > 100 * len(values)  # Too thinly spread for serial numbers.
    if thin or not 0 < len(free) - ends <= 2 - table.named or free[max(free)] in MEASURE:
        raise undecided(table, "time")
    return [max(free)]


def _time_of_day(table: Table, time: int, free: dict[int, str]) -> list[int]:
    """The columns that give the time of day, if the column `time` has bare dates.

    A workbook's bare dates end in 00:00:00.
    """
    timed = table.mostly(time, lambda text: has_time_of_day(text.removesuffix(" 00:00:00")))
    if timed or not table.mostly(time, lambda text: is_date(text) or len(text) == 8):
        return []
    names = {*TIME, stem(table.names[time]).replace("date", "time")}
    beside = time + 1 in free and (not table.named or mentions(table.names[time + 1], TIME))
    found = [time + 1] * beside + [p for p in free if free[p] in names]
    return [p for p in found if table.mostly(p, is_time_of_day)][:1] or _parts(free, TIME_PARTS[3:])


def _parts(free: dict[int, str], units: list[str]) -> list[int]:
    """The columns named as the first few of these units."""
    positions = {name: position for position, name in free.items()}
    return [positions[unit] for unit in takewhile(positions.__contains__, units)]


def _numbers_are_dates(table: Table, position: int) -> bool:
    numbers = pd.Series([text for text in table.sample(position)[:50] if is_number(text)])
    with suppress(LinkcastError):
        return read_times(numbers, comma=True).recognised().unit is not None
    return False
