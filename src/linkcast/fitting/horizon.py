"""Choosing a log's horizon, and checking one that a user gives."""

from typing import Any

from linkcast.data import Clock, Duration, Events, time_step
from linkcast.errors import LinkcastError

_FEW_STEPS = 50
MIN_HORIZONS = 1.5
"""A log of two horizons seldom has events at its very edges, so a little less must do."""

_HORIZONS_IN_A_LOG = 12
_SHORTEST, _LONGEST = 8, 16


class Ticks(int):
    """A time or a duration that is already in the clock's ticks."""


def choose_horizon(events: Events, horizon: Any = None) -> Duration:
    """The user's horizon, or else one that suits the data: a month for monthly data."""
    clock = events.schema.clock
    if horizon is not None:
        return _duration(clock, horizon)
    step = time_step(events) or Duration(1)
    extent = _extent(events, step)
    if step.months or extent <= _FEW_STEPS * step:
        return step
    return max(clock.round_duration(extent // _HORIZONS_IN_A_LOG), step)


def asked_horizon(clock: Clock, horizon: Any, fitted: Duration) -> Duration:
    """The horizon of one question, which must be within reach of the fitted one."""
    asked, show = _duration(clock, horizon), clock.format_duration
    if not fitted <= _SHORTEST * (asked + 1) or asked > _LONGEST * fitted:
        raise LinkcastError(
            f"A model fitted for {show(fitted)} answers from an eighth to sixteen times that, and "
            f"not for {show(asked)}. Fit again with a horizon nearer to it."
        )
    return asked


def check_long_enough(events: Events, horizon: int) -> None:
    """Refuses a log without a past window to learn probabilities from."""
    clock, step = events.schema.clock, time_step(events)
    if not step:
        raise LinkcastError(
            "Every event has the same time, so there is no past to learn from. "
            "Check the time column, or add earlier events."
        )
    # Windows of days hold some of a monthly log's dates, so they can be learned from.
    shortest = clock.day if step.months and clock.day else step
    if horizon < shortest and len(events) > _FEW_STEPS:
        raise LinkcastError(
            f"The horizon {clock.format_duration(horizon)} is shorter than the log's time step, so "
            f"no window would hold a link. Use a horizon of {clock.format_duration(step)} or more."
        )
    extent = _extent(events, step)
    if extent < MIN_HORIZONS * horizon or extent - step < horizon:
        half = extent // 2
        longest = max(half - half % step if step.months else clock.round_duration(half), step)
        day = clock.day or extent
        covered = extent - extent % day if extent > 2 * day else extent
        raise LinkcastError(
            f"The log covers {clock.format_duration(covered)}, too little for a horizon of "
            f"{clock.format_duration(horizon)}: a forecast needs two horizons of history. "
            f"Use a horizon of {clock.format_duration(longest)} or less, or add older events."
        )


def _duration(clock: Clock, horizon: Any) -> Duration:
    return clock.span(horizon) if isinstance(horizon, Ticks) else clock.duration(horizon)


def _extent(events: Events, step: int) -> int:
    """The nominal time that the log covers: a whole number of steps, the last one included."""
    between = int(events.time[-1]) - int(events.time[0])
    return ((between + step // 2) // step + 1) * step
