"""A history as it stood at a cut-off, with the tables that its features read."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Floats, Ints
from linkcast.data import NodeTable, Role
from linkcast.history.features.affinity import Affinity
from linkcast.history.features.attributes import Attributes
from linkcast.history.features.factors import Factors
from linkcast.history.features.periodicity import CYCLES, RECENT_WINDOWS, SEASONS, Frame
from linkcast.history.history import History
from linkcast.history.index import Index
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
    launches_until: int | None = None
    """For learning: a node that is first listed by this later time has its attributes already,
    and is known as a destination. So past launches teach what to expect of an announced one."""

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

    def index(self, reverse: bool = False) -> Index:
        """With `reverse`, that of the transposed log."""
        return self.history.index.transposed() if reverse else self.history.index

    def is_known(self, role: Role) -> Bools:
        """`[nodes]`: whether each could be at this end of a link."""
        return self._known[role == "dst"]

    def known(self, role: Role) -> Ints:
        """Those nodes, in an order that doesn't depend on their numbering."""
        return self.history.in_hash_order(self.is_known(role))

    @cached_property
    def factors(self) -> Factors:
        events = Factors.events_used(self.count)
        key = "factors", self.history.fingerprint(events, NodeTable.ALWAYS - 1)
        return self.tables.make(key, lambda: Factors.of(self.history, events))

    @cached_property
    def attributes(self) -> Attributes:
        key = "attributes", *self._node_table_key
        return self.tables.make(key, lambda: Attributes.of(self.history, self._node_rows))

    @cached_property
    def affinity(self) -> Affinity:
        events = Factors.events_used(self.count)
        key = "affinity", self.history.fingerprint(events, self.time), *self._node_table_key
        return self.tables.make(key, lambda: Affinity.of(self.history, self.attributes, events))

    @cached_property
    def is_announced(self) -> Bools:
        """`[nodes + 1]`: whether each was first listed within the last horizon, or is a launch."""
        table, announced = self.history.nodes, np.zeros(self.history.node_count + 1, bool)
        announced[table.node[table.since <= self._listed_by]] = True
        announced[table.node[table.since <= self.time - self.horizon]] = False
        return announced

    def node_cache(self, columns: int) -> tuple[Floats, Bools]:
        """A row for each node and for node -1, and whether it has been filled."""
        rows = self.history.node_count + 1
        return self._cache.make(
            columns, lambda: (np.empty((rows, columns), np.float32), np.zeros(rows, bool))
        )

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
        """Of sources and of destinations. Launches as sources would all seem sure to be active."""
        known = self.history.is_known_before(self.time + 1)
        sources = known & self.history.can_take("src")
        known[self.history.nodes.node[self.history.nodes.since <= self._listed_by]] = True
        return sources, known & self.history.can_take("dst")

    @cached_property
    def _cache(self) -> Memo:
        return Memo(1)

    @property
    def _listed_by(self) -> int:
        return self.time if self.launches_until is None else self.launches_until

    @property
    def _node_table_key(self) -> tuple[int, int]:
        """Hashes of the node table alone, up to each of the two times."""
        return self.history.fingerprint(0, self.time), self.history.fingerprint(0, self._listed_by)

    @property
    def _node_rows(self) -> Ints:
        """The node table's row that holds for each listed node. For a launch it is the first."""
        table = self.history.nodes
        first = pd.Series(table.since).groupby(table.node).min()
        first = first[first <= self._listed_by]
        return table.rows_at(first.index.to_numpy(), np.maximum(first.to_numpy(), self.time))
