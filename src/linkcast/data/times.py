"""Reading a time column into ticks."""

from typing import Any

import numpy as np
import pandas as pd

from linkcast.data.clock import MILLION, NANOSECONDS, Clock, unit_named


def read_times(column, clock=None, unit=None):
    values = pd.Series(column)
    if values.dtype.kind not in "iufM":
        try:
            values = pd.to_numeric(values)
        except (ValueError, TypeError):
            values = pd.to_datetime(values, utc=True)
    if values.dtype.kind == "M":
        ticks = pd.DatetimeIndex(values).as_unit("us").asi8
        return ticks, clock or Clock(True, whole_days=not (ticks % (86400 * MILLION)).any())
    numbers = values.to_numpy()
    if clock is None:
        unit = unit_named(unit) if unit else ("s" if 3e8 < numbers.min() < 4e9 else None)
        clock = Clock(unit is not None, unit=unit)
    per, whole = int(clock.per_number), np.floor(numbers)
    return whole.astype(np.int64) * per + np.rint((numbers - whole) * per).astype(np.int64), clock


def read_instant(value: Any, clock: Clock) -> int:
    tick = int(read_times([value], clock)[0][0])
    bare = isinstance(value, str) and "-" in value and ":" not in value
    return tick + clock.day - 1 if bare and clock.day and not clock.whole_days else tick
