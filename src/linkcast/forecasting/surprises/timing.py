"""How an event's time fits its source's own past: the hour, the weekday and the pace."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Floats, Ints
from linkcast.forecasting.labels import pair_keys
from linkcast.history import History

_PSEUDO_COUNT = 3
_YOUTH = 10
"""A source that has been active in this many spans keeps half of the log's usual record."""


class Timing(NamedTuple):
    """For each event, what its source had done strictly earlier."""

    events: Ints
    silence: Ints
    """Ticks since the last of them."""
    hours: Ints
    """In how many it was active. Counting events would take one basket for a firm habit."""
    like_hours: Ints
    """Those at this hour of the day, or the one before or after."""
    days: Ints
    like_days: Ints
    spans: Ints
    recent: Ints
    """Its acts within the last span."""
    record: Ints
    """The most that any span before that one held."""

    def hour_score(self) -> Floats:
        return _rarity(self.like_hours * 24 / 3, self.hours)

    def weekday_score(self) -> Floats:
        return _rarity(self.like_days * 7, self.days)

    def burst_score(self, usual_record: float) -> Floats:
        """A young source has had no time to set a record, and borrows the log's."""
        borrowed = usual_record * _YOUTH / (_YOUTH + self.spans)
        return 4 * _rarity(np.maximum(self.record, borrowed), self.recent)


def _rarity(usual: Floats | Ints, seen: Ints) -> Floats:
    return np.log((seen + _PSEUDO_COUNT) / (usual + _PSEUDO_COUNT))


def timing(history: History, src: Ints, time: Ints, span: int, coarse: bool) -> Timing:
    """An undirected event counts for both its ends. A log without dates has no hours or days.

    Events at one time are one act, such as a mail to many, unless the log's times are `coarse`.
    """
    index, clock = history.index, history.schema.clock
    arcs = np.flatnonzero(np.isin(index.src[: index.size], src))
    arcs = arcs[np.argsort(index.src[arcs], kind="stable")]
    node, when = index.src[arcs].astype(np.int64), index.time[arcs]
    keys, limit, src = pair_keys(node, arcs), index.limits(time), src.astype(np.int64)

    def position(nodes: Ints, times: Ints) -> Ints:
        """Among `keys`, of each node's first arc at or after each time."""
        return keys.searchsorted(pair_keys(nodes, index.limits(times)))

    def starts(slot: Ints) -> Bools:
        """Which arcs are their node's first in a slot of time."""
        return (np.diff(slot, prepend=0) != 0) | (np.diff(node, prepend=-1) != 0)

    def active(slot: Ints, asked: Ints, cycle: int = 1, reach: int = 0) -> Ints:
        """The source's earlier slots of time with an event, at about this point of their cycle."""
        slotted = np.sort(pair_keys(node * cycle + slot % cycle, arcs)[starts(slot)])
        lists = src * cycle + (asked + np.arange(-reach, reach + 1)[:, None]) % cycle
        first, stop = (slotted.searchsorted(pair_keys(lists, arc)) for arc in (0 * limit, limit))
        return (stop - first).sum(axis=0)

    first, stop = keys.searchsorted(src << 32), position(src, time)
    opens = position(src, time - span)
    acts = np.append(0, np.cumsum(starts(when) | coarse))
    held = pd.Series(acts[position(node, when + 1)] - acts[position(node, when - span + 1)])
    record = np.where(opens > first, held.groupby(node).cummax().to_numpy()[opens - 1], 0)
    calendar = [0 * stop] * 4
    if clock.day:
        hour, now = (clock.local(ticks) // (clock.day // 24) for ticks in (when, time))
        day, today = hour // 24, now // 24
        calendar = [active(hour, now), active(hour, now, 24, 1)]
        calendar += [active(day, today), active(day, today, 7)]
    spans = active((when - index.time[0]) // span, time)
    hours, like_hours, days, like_days = calendar
    silence, recent = time - when[stop - 1], acts[stop] - acts[opens]
    return Timing(stop - first, silence, hours, like_hours, days, like_days, spans, recent, record)
