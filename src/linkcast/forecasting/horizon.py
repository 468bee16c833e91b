"""How far ahead a log can be forecast, and whether it comes as snapshots."""

import math
from typing import Any

from linkcast.data import Duration, Events, time_step
from linkcast.errors import LinkcastError

MAX_AUTO_SNAPSHOTS = 50
MIN_HORIZONS = 1.5
"""A log of two horizons seldom has events at its very edges, so a little less must do."""

_HORIZONS_IN_A_LOG = 12
_CUT_OFFS_IN_A_LOG = 24
_FINE_STEPS = 4


class Ticks(int):
    """A time or a duration that is already in the clock's ticks."""


def is_snapshots(events: Events, horizon: int) -> bool:
    return horizon == time_step(events) and _extent(events, horizon) <= MAX_AUTO_SNAPSHOTS * horizon


def choose_horizon(events: Events, horizon: Any = None) -> Duration:
    """The user's horizon, or else one that suits the data: a month for monthly data."""
    clock = events.schema.clock
    if horizon is not None:
        return clock.span(horizon) if isinstance(horizon, Ticks) else clock.duration(horizon)
    step = time_step(events) or Duration(1)
    extent = _extent(events, step)
    if step.months or extent <= MAX_AUTO_SNAPSHOTS * step:
        return step
    return max(clock.round_duration(extent // _HORIZONS_IN_A_LOG), step)


def check_long_enough(events: Events, horizon: int) -> None:
    """Probabilities are learned from past windows, so there must be one, with a past of its own."""
    clock, step = events.schema.clock, time_step(events)
    if not step:
        raise LinkcastError(
            "Every event has the same time, so there is no past to learn from. "
            "Check the time column, or add earlier events."
        )
    # Windows of days hold some of a monthly log's dates, so they can be learned from.
    shortest = clock.day if step.months and clock.day else step
    if horizon < shortest and len(events) > MAX_AUTO_SNAPSHOTS:
        raise LinkcastError(
            f"The horizon {clock.format_duration(horizon)} is shorter than the log's time step, so "
            f"no window would hold a link. Use a horizon of {clock.format_duration(step)} or more."
        )
    extent = _extent(events, step)
    if extent < MIN_HORIZONS * horizon or extent - step < horizon:
        half = extent // 2
        longest = max(half - half % step if step.months else clock.round_duration(half), step)
        raise LinkcastError(
            f"The log covers {clock.format_duration(extent)}, too little for a horizon of "
            f"{clock.format_duration(horizon)}: a forecast needs two horizons of history. "
            f"Use a horizon of {clock.format_duration(longest)} or less, or add older events."
        )


def cut_off_spacing(events: Events, horizon: int) -> tuple[int, int]:
    """The time between past cut-offs, and the finer step by which the newest one advances.

    Windows overlap if they are few, and skip if many.
    """
    step = max(time_step(events), 1)
    windows = max(_extent(events, step) / horizon, 1)

    def part(parts: int) -> int:
        return max(horizon // parts // step, 1) * step

    if windows >= _CUT_OFFS_IN_A_LOG:
        return horizon * max(int(windows / _CUT_OFFS_IN_A_LOG / 2), 1), part(_FINE_STEPS)
    return part(min(math.ceil(_CUT_OFFS_IN_A_LOG / windows), _FINE_STEPS)), part(_FINE_STEPS)


def _extent(events: Events, step: int) -> int:
    """The nominal time that the log covers: a whole number of steps, the last one included."""
    between = int(events.time[-1]) - int(events.time[0])
    return ((between + step // 2) // step + 1) * step
