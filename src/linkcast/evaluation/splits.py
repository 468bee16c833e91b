"""Turning a user's `split` into the times at which periods end."""

import math
from collections.abc import Callable
from itertools import accumulate, pairwise
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from linkcast.data import Events
from linkcast.errors import LinkcastError

Ruler = Callable[[Events, float], int]
"""The tick at which a fraction of the log has passed."""


class Periods(NamedTuple):
    """What a model learns from, what it stops early on, and what it is asked about."""

    train: Events
    validation: Events | None
    asked: Events


def by_count(events: Events, fraction: float) -> int:
    return int(events.time[math.floor(fraction * (len(events) - 1))])


def by_span(events: Events, fraction: float) -> int:
    first, last = int(events.time[0]), int(events.time[-1])
    return first + math.floor(fraction * (last - first))


def period_ends(events: Events, split: Any, ruler: Ruler) -> list[int]:
    """The last tick of each period but the final one.

    `split` holds times, or shares that add up to 1, or the fractions at which periods end.
    """
    parts = list(split) if np.iterable(split) and not isinstance(split, str) else [split]
    if all(isinstance(part, Real) and 0 < float(part) < 1 for part in parts):
        ends = [ruler(events, fraction) for fraction in _ending_fractions(parts)]
    else:
        try:
            ends = [events.schema.clock.instant(part) for part in parts]
        except LinkcastError as error:
            raise LinkcastError(f"split takes fractions, such as 0.7, or times. {error}") from error
    if ends != sorted(ends):
        raise LinkcastError(
            f"The times of split={split!r} are out of order. Give the earlier first."
        )
    return ends


def three_periods(events: Events, split: Any, ruler: Ruler, period: str) -> Periods:
    """Splits a log for training, early stopping and asking.

    If `period` is "validation", that is what is asked about, and a model stops early on the tail of
    its training period.
    """
    ends = period_ends(events, split, ruler)
    if len(ends) != 2:
        raise LinkcastError(
            f"split={split!r} doesn't make three periods. Give three shares, such as "
            "(0.7, 0.15, 0.15), or the two times at which training and validation end."
        )
    parts = {
        "training": events.until(ends[0]),
        "validation": events.between(*ends),
        "test": events[events.time > ends[1]],
    }
    for name, part in parts.items():
        if not len(part):
            raise LinkcastError(
                f"split={split!r} leaves no events for {name}: {describe_span(events)}. "
                "Choose another split."
            )
    train, validation, test = parts.values()
    return (
        Periods(train, validation, test) if period == "test" else Periods(train, None, validation)
    )


def describe_span(events: Events) -> str:
    first, last = (events.schema.clock.format_instant(int(t)) for t in events.time[[0, -1]])
    return f"the log runs from {first} to {last}"


def _ending_fractions(parts: list[float]) -> list[float]:
    if math.isclose(sum(parts), 1):
        return list(accumulate(parts))[:-1]
    if all(earlier < later for earlier, later in pairwise(parts)):
        return parts
    if sum(parts) < 1:
        return list(accumulate(parts))
    raise LinkcastError(f"The shares {tuple(parts)} add up to more than 1. Make them add up to 1.")
