"""The constants of an index that a fit takes from its data and then freezes."""

import math
from typing import NamedTuple, Self

import numpy as np

from linkcast.data import Events

_HORIZONS = 48
_FEW_TIMES = 60
_SNAPSHOT_REACH = {20_000: (6, 128, 64), 200_000: (5, 48, 32), math.inf: (3, 24, 24)}
"""Steps, beam and fan, for up to this many events."""
_FURTHEST_REACH = 4096


class Scales(NamedTuple):
    span: float
    """In ticks. The slowest decay has half of it as its time scale."""
    day: float
    """Ticks in a day, or 0 where time has no calendar."""
    steps: int
    """The length of the longest walk."""
    beam: int
    """How many nodes each step of a walk goes on from."""
    fan: int
    """How many of a node's latest partners a walk steps to."""

    @classmethod
    def of(cls, events: Events, horizon: int | None = None) -> Self:
        """The span is the log's own length, unless it is tied to a `horizon`."""
        if horizon:
            return cls.of(events).tied_to(horizon)
        span = float(max(events.time[-1] - events.time[0], 1))
        day = float(events.schema.clock.day or 0)
        if np.count_nonzero(np.diff(events.time)) >= _FEW_TIMES:
            return cls(span, day, 3, 24, 24)
        # A few snapshots pose few queries, and long walks are what tells in them.
        reach = next(reach for most, reach in _SNAPSHOT_REACH.items() if len(events) <= most)
        return cls(span, day, *reach)

    def tied_to(self, horizon: int) -> Self:
        """With decays that mean the same in every log, as the shipped weights need."""
        return self._replace(span=float(_HORIZONS * horizon))

    @classmethod
    def from_state(cls, state: list[float]) -> Self:
        span, day, *reach = state
        if not (span > 0 and all(0 < limit <= _FURTHEST_REACH for limit in reach)):
            raise ValueError("the scales are out of range")
        return cls(float(span), float(day), *map(int, reach))
