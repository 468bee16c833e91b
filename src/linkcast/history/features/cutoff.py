"""A history as it stood at a cut-off, with the tables that its features read."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from linkcast.arrays import Bools, Floats, Ints
from linkcast.data import NodeTable, Role
from linkcast.history.features.attributes import Attributes
from linkcast.history.features.factors import Factors
from linkcast.history.features.periodicity import CYCLES, RECENT_WINDOWS, SEASONS, Frame
from linkcast.history.history import History
from linkcast.memo import Memo

_CYCLE_LENGTHS = dict(zip(CYCLES, ("1d", "7d", "1mo"), strict=True))
_SCALED_BY = 10_000
"""Edge features are standardised by this many of the first events."""


@dataclass(frozen=True)
class Cutoff:
    """The events at or before `time`, seen for the window of one `horizon` that opens there.

    Ages are counted up to the last event, so a silence of the whole log ages nothing.
    """

    history: History
    time: int
    horizon: int
    tables: Memo = field(default_factory=lambda: Memo(4))
    """Factors and attributes, which many cut-offs share."""

    @cached_property
    def count(self) -> int:
        return int(self.history.count_before(self.time + 1))

    @property
    def limit(self) -> int:
        """`count` in arcs."""
        return self.count * self.history.index.arcs_per_event

    @property
    def now(self) -> int:
        return int(self.history.time[self.count - 1]) if self.count else self.time

    def is_known(self, role: Role) -> Bools:
        """`[nodes]`: whether each could be at this end of a link."""
        return self._known[role == "dst"]

    def known(self, role: Role) -> Ints:
        """Those nodes, in an order that doesn't depend on their numbering."""
        return self.history.known_before(self.time + 1, role)

    @cached_property
    def factors(self) -> Factors:
        events = Factors.events_used(self.count)
        key = "factors", self.history.fingerprint(events, NodeTable.ALWAYS - 1)
        return self.tables.make(key, lambda: Factors.of(self.history, events))

    @cached_property
    def attributes(self) -> Attributes:
        key = "attributes", self.history.fingerprint(0, self.time)
        return self.tables.make(key, lambda: Attributes.of(self.history, self.time + 1))

    @cached_property
    def feature_scales(self) -> Floats:
        """`[2, edge features]`: the mean and the spread of their `arcsinh`."""
        values = np.arcsinh(self.history.features[: min(max(self.count, 1), _SCALED_BY)])
        return np.stack([values.mean(axis=0), values.std(axis=0) + 0.1])

    @cached_property
    def frame(self) -> Frame:
        clock, index = self.history.schema.clock, self.history.index
        end = clock.after(self.time, self.horizon)
        edges = clock.after(self.now, self.horizon, -np.arange(RECENT_WINDOWS + 1))
        windows = np.zeros((1 + len(CYCLES), SEASONS, 2), np.int64)
        windows[0] = np.column_stack([edges[1:], edges[:-1]])
        for row, length in enumerate(_CYCLE_LENGTHS.values() if clock.dated else (), 1):
            if self.horizon < 0.9 * (cycle := clock.duration(length)):
                # The latest cycles whose like part of the calendar lies wholly in the past.
                back = clock.steps_between(end, self.now, cycle) - np.arange(SEASONS)
                windows[row] = clock.after(np.array([self.time, end]), cycle, back[:, None])
        lags = np.minimum(index.limits(windows.reshape(-1, 2) + 1), self.limit)
        return Frame(self.limit, self.now, self.time, end - self.time, lags)

    @cached_property
    def _known(self) -> tuple[Bools, Bools]:
        known = self.history.is_known_before(self.time + 1)
        return known & self.history.can_take("src"), known & self.history.can_take("dst")
