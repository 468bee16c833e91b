"""Outliers in time: mistyped years, and placeholders such as 9999-12-31.

The latest time is a model's "now", so one such row would make all the others look long past.
"""

import numpy as np

from linkcast.arrays import Ints
from linkcast.data.events import Events

_FEW_ROWS, _FEW_SHARE = 3, 0.1
_SMALLEST_LOG = 10
_MOST_PROBES, _MOST_CUTS = 20_000, 10


def without_outliers(events: Events) -> tuple[Events, list[str]]:
    """A first log without the few events far in time from the rest, and a warning about them."""
    if len(events) < _SMALLEST_LOG:
        return events, []
    times, half, day = events.time, len(events) // 2, events.schema.clock.day
    span = 5 * int(times[half] - times[len(times) // 10]) // 2  # Of the bulk, extrapolated.
    # A few rows from long ago do little harm and are often real, so they get far more room.
    ancient = max(3650 * day, span) if day else 10 * span
    start = len(times) - first_outlier(-times[::-1], events.src[::-1], half + 1, ancient, ancient)
    long, far = (28 * day, max(300 * day, span)) if day else (2 * span, 10 * span)
    stop = first_outlier(times, events.src, half + 1, long, far)
    if not span or stop - start == len(events):
        return events, []
    outliers = events[np.r_[len(events) - 1 : stop - 1 : -1, :start]]
    return events[start:stop].compact(), [
        f"Left out {len(outliers):,} row(s) whose time lies far from the rest: "
        f"{outliers.examples()}. Correct the log. If they are right, an update with force=True "
        "(--force) adds them."
    ]


def first_outlier(
    times: Ints, sources: Ints, start: int, long: int, far: int, held: int = 0
) -> int:
    """The row from `start` on at which outlying times begin, or `len(times)` if none do.

    Outliers follow a gap that is `long` and unlike the earlier ones. They are few, and unless the
    gap is also `far`, they are not spaced as a log that resumes would be. If the first `held` rows
    are a history and the rest its update, a `far` gap is enough.
    """
    gaps = np.diff(times[start - 1 :])
    cuts = np.flatnonzero(gaps > long)
    for cut in np.sort(cuts[np.argsort(-gaps[cuts])[:_MOST_CUTS]]) + start:
        before, after = times[cut // 20 : cut], times[cut:]
        gap = int(after[0] - before[-1])
        if count_gaps(before, gap // 4) > 2 or count_gaps(before, gap - gap // 3):
            continue
        few = len(after) <= max(_FEW_ROWS, _FEW_SHARE * (len(times) - held))
        if gap > far and (held or few or after[0] == after[-1]):
            return int(cut)
        # The items of one order share their mistake.
        baskets = np.count_nonzero(np.diff(after) | np.diff(sources[cut:])) + 1
        lone = baskets <= _FEW_ROWS and (held or few) and before[0] < before[-1]
        if lone or (few and not _resumes(before, after)):
            return int(cut)
    return len(times)


def count_gaps(times: Ints, length: int) -> int:
    """How many of the latest gaps between sorted times are at least `length`.

    Each such gap holds a point of a grid of that step, so only those points are looked up.
    """
    length = max(length, 1)
    probes = min(int(times[-1] - times[0] - 1) // length + 1, _MOST_PROBES)
    ends = np.unique(times.searchsorted(times[-1] - length * np.arange(probes)))
    return int(np.count_nonzero(times[ends] - times[ends - 1] >= length))


def _resumes(before: Ints, after: Ints) -> bool:
    """Whether `after` takes about as long as so many consecutive events have taken before."""
    steps = min(len(after), len(before)) - 1
    usual = before[steps:] - before[: len(before) - steps]
    return bool(usual.min() // 4 <= after[-1] - after[0] <= 2 * int(usual.max()))
