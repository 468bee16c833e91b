"""A log's sampling interval: the grid that all its times lie on."""

import numpy as np

from linkcast.arrays import Ints
from linkcast.data.calendars import month_numbers
from linkcast.data.durations import MONTH_SECONDS, Duration
from linkcast.data.events import Events

_SHORTEST_DAY = 22 / 24


def time_step(events: Events) -> Duration:
    """The longest step that all times are whole steps apart by. 0 for a single time.

    It is a month for monthly data, and a day for local midnights across a clock change.
    """
    clock, gaps = events.schema.clock, np.diff(events.time)
    moves = gaps > 0
    gaps = gaps[moves]
    if clock.day and len(gaps) and gaps.min() >= _SHORTEST_DAY * clock.day:
        times = np.append(events.time[0], events.time[1:][moves])
        wall = clock.dates(times) if clock.all_midnights(times) else clock.local(times)
        days, time_of_day = np.divmod(wall, clock.day)
        if not np.ptp(time_of_day):
            months = _months_apart(days)
            days_apart = int(np.gcd.reduce(np.diff(days)))
            return clock.span(months * MONTH_SECONDS * clock.scale or days_apart * clock.day)
    return Duration(int(np.gcd.reduce(gaps, initial=0)))


def _months_apart(days: Ints) -> int:
    """The step in months, if all are one day of the month, or the last where a month lacks it."""
    months = month_numbers(days)
    day_of_month = days - months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
    is_last = month_numbers(days + 1) > months
    on_grid = is_last | (day_of_month == day_of_month.max())
    return int(np.gcd.reduce(np.diff(months))) if on_grid.all() else 0
