"""Which columns hold the source, the destination and the time."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from linkcast.data.dates import has_time_of_day, is_date, is_time_of_day
from linkcast.data.ids import IdColumn
from linkcast.data.names import (
    ACTOR,
    CALENDAR,
    DESTINATION,
    ITEM,
    MEASURE,
    SOURCE,
    TIME,
    mentions,
    stem,
    words,
)
from linkcast.data.numbers import Texts, is_number
from linkcast.data.tables import Table
from linkcast.data.tables.table import HEAD_ROWS, LEADING_COLUMNS
from linkcast.data.times import read_times
from linkcast.errors import LinkcastError


class Columns(NamedTuple):
    """Positions in a table."""

    src: int
    dst: int
    time: int
    time_of_day: int | None = None
    """A second time column, where the first holds the date alone."""


def choose_columns(
    table: Table, src: object, dst: object, time: object, others: Sequence[int] = ()
) -> Columns:
    """The columns that the user gave, and the rest where only one reading makes sense."""
    if len(table.names) < 3:
        raise LinkcastError(
            f"{table.origin} has {len(table.names)} column(s), but a log needs three: who, with "
            "whom and when. Export all three, parted by commas, semicolons, tabs or blanks."
        )
    given = [None if key is None else table.position(key) for key in (src, dst, time)]
    taken = [position for position in given if position is not None]
    if len(set(taken)) < len(taken):
        raise LinkcastError("src, dst and time must be three different columns.")
    free = [p for p in meaningful_columns(table) if p not in taken and p not in others]
    when = _time_column(table, free) if given[2] is None else given[2]
    clock = _time_of_day_column(table, when, free)
    ends = choose_ends(table, given[0], given[1], [p for p in free if p not in (when, clock)])
    return Columns(*ends, when, clock)


def meaningful_columns(table: Table, fewest: int = 3) -> list[int]:
    """The leading columns, less any that is empty or merely numbers the rows."""

    def idle(position: int) -> bool:
        name = table.names[position]
        if table.named and name not in ("", "#", "index") and not name.startswith("Unnamed:"):
            return False
        sample = table.sample(position)
        spare = position == 0 and len(table.names) > fewest
        return not len(sample) or (spare and (table.named or _counts_rows(table, sample, fewest)))

    return [
        position for position in range(len(table.names))[:LEADING_COLUMNS] if not idle(position)
    ]


def choose_ends(table: Table, src: int | None, dst: int | None, free: list[int]) -> tuple[int, int]:
    """The two id columns: by their names, or else by being all that is left."""
    if src is None or dst is None:
        src, dst = _named_ends(table, src, dst, free)
    rest = [position for position in free if position not in (src, dst)]
    missing = (src is None) + (dst is None)
    if table.named and len(rest) > missing:
        rest = [p for p in rest if not mentions(table.names[p], MEASURE) and not _dated(table, p)]
    if missing and (len(rest) < missing or len(rest) > missing + (0 if table.named else 1)):
        wanted = [role for role, position in (("src", src), ("dst", dst)) if position is None]
        raise _undecided(table, wanted)
    unnamed = iter(rest)
    return next(unnamed) if src is None else src, next(unnamed) if dst is None else dst


def _time_of_day_column(table: Table, time: int, free: list[int]) -> int | None:
    """The next column, if this one has bare dates and that one has times such as 9:30."""
    after = time + 1
    if after not in free or (table.named and not mentions(table.names[after], TIME)):
        return None
    days, clocks = table.sample(time), table.sample(after)
    bare = _mostly(days, is_date) and not _mostly(days, _is_past_midnight)
    return after if bare and _mostly(clocks, is_time_of_day) else None


def _is_past_midnight(text: str) -> bool:
    return has_time_of_day(text.removesuffix(" 00:00:00"))  # As a workbook's bare dates end.


def _counts_rows(table: Table, sample: Texts, fewest: int) -> bool:
    """Whether a log's column runs 0, 1, 2... In a list of nodes, such a column is the ids."""
    counts = any(list(sample) == [str(n + first) for n in range(len(sample))] for first in (0, 1))
    return fewest >= 3 and counts and len(sample) >= max(min(len(table.head), HEAD_ROWS), 10)


def _mostly(sample: Texts, test: Callable[[str], bool]) -> bool:
    return 2 * sum(map(test, sample[:15])) > len(sample[:15])


def _dated(table: Table, position: int) -> bool:
    return table.head.dtypes.iloc[position].kind == "M" or _mostly(table.sample(position), is_date)


def _numbers_are_dates(table: Table, position: int) -> bool:
    numbers = pd.Series([text for text in table.sample(position)[:50] if is_number(text)])
    try:
        return read_times(numbers, decimal_comma=True).recognised().unit is not None
    except LinkcastError:
        return False


def _time_column(table: Table, free: list[int]) -> int:
    """The first test that any column passes must leave one. Failing all, the time comes last."""
    ends = SOURCE | DESTINATION | ACTOR | ITEM
    candidates = [position for position in free if stem(table.names[position]) not in ends]
    dated = [position for position in candidates if _dated(table, position)]
    stamps = [position for position in candidates if _numbers_are_dates(table, position)]
    mentioned = [position for position in candidates if mentions(table.names[position], TIME)]
    usable = [p for p in mentioned if p in dated or _mostly(table.sample(p), is_number)]
    exact = [p for p in usable if stem(table.names[p]) in TIME - CALENDAR]
    dates = dated + [position for position in stamps if position in usable]
    for found in (set(exact) & set(dates), {*exact, *dates}, usable):
        if len(found) == 1:
            return min(found)
        if found:
            raise _undecided(table, ["time"])
    if len(free) > (3 if table.named else 4) and len(stamps) != 1:
        raise _undecided(table, ["time"])
    return _unnamed_time(table, free, stamps)


def _unnamed_time(table: Table, free: list[int], stamps: list[int]) -> int:
    """An id such as 2000000000 looks like a Unix time, so that look alone moves no column."""
    if not free:
        raise _undecided(table, ["time"])
    if later := [position for position in stamps if position in free[2:]]:
        return later[-1]
    if len(stamps) == 1:
        values = pd.to_numeric(table.sample(stamps[0]), errors="coerce")
        if np.ptp(values) > 100 * len(values):  # Too thinly spread for serial numbers.
            raise _undecided(table, ["time"])
    return free[-1]


def _named_ends(
    table: Table, src: int | None, dst: int | None, free: list[int]
) -> tuple[int | None, int | None]:
    """From and to, or user and item. A table that has both pairs is ambiguous."""
    families = [(SOURCE, DESTINATION, True), (ACTOR, ITEM, False)]
    readings = [
        (
            [src] if src is not None else _called(table, free, sources, loosely),
            [dst] if dst is not None else _called(table, free, destinations, loosely),
        )
        for sources, destinations, loosely in families
    ]
    if complete := [reading for reading in readings if all(reading)]:
        readings = complete
    elif sum(mentions(table.names[position], ITEM) for position in free) > 1:  # item, next_item
        readings = readings[:1]
    else:
        readings = [max(readings, key=lambda reading: len(reading[0]) + len(reading[1]))]
    found = [sorted({p for reading in readings for p in reading[end]}) for end in (0, 1)]
    if doubtful := [role for role, ps in zip(("src", "dst"), found, strict=True) if len(ps) > 1]:
        raise _undecided(table, doubtful)
    if found[0] == found[1]:
        return src, dst
    return next(iter(found[0]), None), next(iter(found[1]), None)


def _called(table: Table, free: list[int], meanings: frozenset[str], loosely: bool) -> list[int]:
    """Columns with such a name. `customer_id` goes before `customer_name`."""
    found = [position for position in free if stem(table.names[position]) in meanings]
    if not found and loosely:
        found = [p for p in free if mentions(table.names[p], meanings - {"u", "v", "i"})]
    return [p for p in found if "name" not in words(table.names[p])] or found


def check_positional_guess(table: Table, frame: pd.DataFrame, columns: Columns) -> None:
    """Refuse a headerless table of plain numbers that looks like `t u v` or `u v t weight`."""
    if table.named or columns[:2] != (0, 1) or len(frame) < 20 or _ascends(frame, columns.time):
        return
    if columns.time == 3 and _ascends(frame, 2):
        rival = 2
    elif _ascends(frame, 0) and _overlap(frame, 1, 2) > 0.6 and _overlap(frame, 0, 1) < 0.2:
        rival = 0
    else:
        return
    raise LinkcastError(
        f"{table.origin} has no header, and column {rival} looks like the time. If so, give "
        f"time={rival} (--time {rival}); if not, time={columns.time}."
    )


def _ascends(frame: pd.DataFrame, position: int) -> bool:
    numbers = pd.to_numeric(frame.iloc[:: len(frame) // 10**5 + 1, position], errors="coerce")
    return numbers.is_monotonic_increasing and numbers.iloc[0] < numbers.iloc[-1]


def _overlap(frame: pd.DataFrame, *positions: int) -> float:
    first, second = (set(IdColumn.of(frame.iloc[:, position]).texts) for position in positions)
    return len(first & second) / max(len(first | second), 1)


def _undecided(table: Table, roles: list[str]) -> LinkcastError:
    return LinkcastError(
        f"Cannot tell which column of {table.origin} is {' and which is '.join(roles)}. "
        f"{table.listing()} Give {' and '.join(f'{role}= (--{role})' for role in roles)}."
    )
