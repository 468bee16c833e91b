"""Which new events are surprising, and why, in the log's own ids."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from linkcast.arrays import Floats
from linkcast.checks import number
from linkcast.data import Clock, Events
from linkcast.data.with_schema import read_unsorted
from linkcast.errors import LinkcastError
from linkcast.fitting.fitted import Fitted
from linkcast.forecasting.surprises.p_values import ASPECTS, FEWEST_EVENTS, Judge, Judged
from linkcast.history import History, Queries, facts

FALSE_ALARMS = number("a share above 0 and below 1, such as 0.01", lambda value: 0 < value < 1)

_BURSTS_PER_HORIZON = 96


def surprises(fitted: Fitted, source: Any, false_alarms: float) -> pd.DataFrame:
    """`Forecaster.surprises`' table. It works on a copy of the history."""
    FALSE_ALARMS.check("false_alarms", false_alarms)
    history, clock = fitted.history, fitted.history.schema.clock
    events = read_unsorted(source, history.schema, history.vocabulary.copy())
    known = int(history.count_before(history.time[-1]))
    _check(history, known, events)
    p_value: Floats = np.zeros(0)
    why: list[str] = []
    if len(events):
        history = history.copy().merged(events.canonical())
        span = max(clock.round_duration(fitted.plan.horizon // _BURSTS_PER_HORIZON), fitted.step)
        seed, scorers = int(fitted.settings.seed), fitted.caches.scorers
        judge = Judge(history, known, int(span), int(fitted.step), seed, scorers)
        judged = judge(events.src, events.dst, events.time)
        p_value, why = judged.p_value, list(_reasons(history, events, judged, span))
    columns = {"p_value": p_value, "alarm": p_value <= false_alarms, "why": pd.array(why, "str")}
    return events.to_frame().assign(**columns)


def _check(history: History, known: int, events: Events) -> None:
    show = history.schema.clock.format_instant
    if known < FEWEST_EVENTS:
        raise LinkcastError(
            f"The history has {known} events before its last time, too few to tell what is "
            f"ordinary. Fit on at least {FEWEST_EVENTS}, and better on some thousands."
        )
    if early := np.count_nonzero(events.time < history.time[-1]):
        raise LinkcastError(
            f"{early:,} of these events are before the history's end, {show(history.time[-1])}; "
            f"the first is at {show(events.time.min())}. Ask for surprises before you update, and "
            "leave out the events that the model already holds."
        )


def _reasons(history: History, events: Events, judged: Judged, span: int) -> Iterator[str]:
    """The facts behind each event's most unusual aspect."""
    clock, labels = history.schema.clock, history.vocabulary.labels
    other = np.where(judged.actor == events.src, events.dst, events.src)
    pairs = facts(Queries.of_pairs(history, judged.actor, events.time, other))
    rows = pd.DataFrame(judged.timing._asdict()).assign(
        aspect=np.array(ASPECTS)[judged.aspect],
        who=labels(judged.actor),
        whom=labels(other),
        links=pairs.count,
        received=pairs.dst_count,
        gap=events.time - history.time[pairs.last_event],
        wall=clock.values(clock.local(events.time)) if clock.day else None,
    )
    return (_reason(row, clock, span) for row in rows.itertuples())


def _reason(row: Any, clock: Clock, span: int) -> str:
    def at_least(ticks: int) -> str:
        return f"{clock.format_duration(clock.round_duration(ticks))} or more"

    who, events = row.who, f"{row.events:,} event{'s' * (row.events != 1)}"
    if row.aspect == "destination" and not row.received:
        return f"nobody has linked with {row.whom} before"
    if not row.events:
        return f"{who} has never acted before"
    if row.aspect == "destination":
        last = f", the last {at_least(row.gap)} ago" if row.links else ""
        return f"{row.links or 'none'} of {who}'s {events} went to {row.whom}{last}"
    if row.aspect == "burst" and row.recent > 1:
        recent = f"{row.recent:,} times in the last {clock.format_duration(span)}"
        return f"{who} acted {recent}; its record was {row.record:,}"
    if row.aspect == "hour" and row.hours:
        alike = f"{row.like_hours or 'none'} of {who}'s {row.hours:,} active hours"
        return f"{alike} came around {row.wall:%H:%M}"
    if row.aspect == "weekday" and row.days:
        alike = f"{row.like_days or 'none'} of {who}'s {row.days:,} active days"
        return f"{alike} fell on a {row.wall.day_name()}"
    return f"{who} was silent for {at_least(row.silence)}, after {events}"
