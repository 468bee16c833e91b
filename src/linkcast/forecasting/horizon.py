"""How far ahead a log can be forecast, and whether it comes as snapshots."""

import math
from typing import Any

import numpy as np

from linkcast.data import Events
from linkcast.errors import LinkcastError

MAX_AUTO_SNAPSHOTS = 50
MIN_HORIZONS = 1.5
"""A log of two horizons seldom has events at its very edges, so a little less must do."""

_HORIZONS_IN_A_LOG = 12
_CUT_OFFS_IN_A_LOG = 24
_FINE_STEPS = 4


class Ticks(int):
    """A time or a duration that is already in the clock's ticks."""


def time_step(events: Events) -> int:
    """The spacing of the grid that all times lie on: a day for bare dates. 0 for a single time."""
    return int(np.gcd.reduce(np.diff(events.time), initial=0))


def is_snapshots(events: Events, horizon: int) -> bool:
    return horizon == time_step(events) and _extent(events) <= MAX_AUTO_SNAPSHOTS * horizon


def choose_horizon(events: Events, horizon: Any = None) -> int:
    """The user's horizon in ticks, or else one that suits the data."""
    if horizon is None:
        step = max(time_step(events), 1)
        if _extent(events) <= MAX_AUTO_SNAPSHOTS * step:
            return step
        return max(events.schema.clock.round_duration(_extent(events) // _HORIZONS_IN_A_LOG), step)
    return int(horizon) if isinstance(horizon, Ticks) else events.schema.clock.duration(horizon)


def check_long_enough(events: Events, horizon: int) -> None:
    """Probabilities are learned from past windows, so there must be one, with a past of its own."""
    clock, step = events.schema.clock, time_step(events)
    if not step:
        raise LinkcastError(
            "Every event has the same time, so there is no past to learn from. "
            "Check the time column, or add earlier events."
        )
    if horizon < step and len(events) > MAX_AUTO_SNAPSHOTS:
        raise LinkcastError(
            f"The horizon {clock.format_duration(horizon)} is shorter than the log's time step, so "
            f"no window would hold a link. Use a horizon of {clock.format_duration(step)} or more."
        )
    if _extent(events) < MIN_HORIZONS * horizon or _extent(events) - step < horizon:
        longest = max(clock.round_duration(_extent(events) // 2), step)
        raise LinkcastError(
            f"The log covers {clock.format_duration(_extent(events))}, too little for a horizon of "
            f"{clock.format_duration(horizon)}: a forecast needs two horizons of history. "
            f"Use a horizon of {clock.format_duration(longest)} or less, or add older events."
        )


def cut_off_spacing(events: Events, horizon: int) -> tuple[int, int]:
    """The time between past cut-offs, and the finer step by which the newest one advances.

    Windows overlap if they are few, and skip if many.
    """
    step, windows = max(time_step(events), 1), max(_extent(events) / horizon, 1)

    def part(parts: int) -> int:
        return max(horizon // parts // step, 1) * step

    if windows >= _CUT_OFFS_IN_A_LOG:
        return horizon * max(int(windows / _CUT_OFFS_IN_A_LOG / 2), 1), part(_FINE_STEPS)
    return part(min(math.ceil(_CUT_OFFS_IN_A_LOG / windows), _FINE_STEPS)), part(_FINE_STEPS)


def _extent(events: Events) -> int:
    """The time that the log covers, its last step included."""
    return int(events.time[-1]) - int(events.time[0]) + time_step(events)
