"""Checking an update's times against the history's: outliers are refused, and gaps are named."""

import logging

import numpy as np

from linkcast.data import Events
from linkcast.data.outliers import count_gaps, first_outlier
from linkcast.updating.refusal import refusal

log = logging.getLogger(__name__)

_FEWEST_MISSED = 10
"""A gap is worth naming if it would have held this many events at the history's mean rate."""


def check_times(held: Events, new: Events) -> None:
    """Refuses times far from all others. A real pause, after which the log resumes, passes."""
    first, last, day = int(held.time[0]), int(held.time[-1]), held.schema.clock.day
    span = last - int(held.time[len(held) // 20])
    short, long, far = (7 * day, 90 * day, 300 * day) if day else (span // 16, span // 2, span)
    if not far:
        return
    later, earlier = new[new.time > last], new[new.time < first][::-1]
    # Beside the update's own ordinary rows, a shorter leap is suspect.
    if len(later) and (later.time[0] - last <= short or len(later) < len(new)):
        long = short
    sides = (("after", 1, later, long), ("before", -1, earlier, max(far, span)))
    for side, way, beyond, least in sides:
        edge = held.time[::way][-1]
        if np.abs(np.diff(beyond.time, prepend=edge)).max(initial=0) <= least:
            continue
        times = way * np.append(held.time[::way], beyond.time)
        sources = np.append(held.src[::way], beyond.src)
        cut = first_outlier(times, sources, len(held), least, max(far, least), held=len(held))
        if len(outliers := beyond[cut - len(held) :]):
            nearest = held.schema.clock.format_instant(way * times[cut - 1])
            raise refusal(
                f"{len(outliers):,} row(s) of the update lie far {side} the rest, which "
                f"{'end' if way > 0 else 'start'} at {nearest}: {outliers.examples()}.",
                "Correct or remove them",
            )


def name_gap(held: Events, new: Events) -> None:
    """Warns of the update's longest gap, if the history has hardly had one like it."""
    times = np.append(held.time[-1], new.time[new.time > held.time[-1]])
    if len(times) < 2:
        return
    at = int(np.diff(times).argmax())
    gap, span = int(times[at + 1] - times[at]), int(held.time[-1] - held.time[0])
    if gap * len(held) < _FEWEST_MISSED * span or not span:
        return
    if count_gaps(held.time, gap - gap // 3) <= min(2, span // gap // 10):
        start, end = map(held.schema.clock.format_instant, times[at : at + 2])
        log.warning(
            f"There are no events between {start} and {end}, which is unusual for this log. If an "
            "export is missing, add it with another update."
        )
