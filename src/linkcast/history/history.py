"""The events that a model has seen, in canonical order, with their index."""

from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Ints
from linkcast.data import Events, NodeTable, Role
from linkcast.history.compiled import grown
from linkcast.history.hashing import hash_events, hash_rows
from linkcast.history.index import Index
from linkcast.history.scales import Scales

_NEVER = np.iinfo(np.int64).max
_COLUMNS = ("src", "dst", "time", "features")


class Merged(NamedTuple):
    """What became of the rows of an update."""

    added: int
    skipped: int
    late: int


class History:
    """Its state follows from the set of events alone, not from how they were delivered."""

    def __init__(self, events: Events, scales: Scales | None = None) -> None:
        self.vocabulary, self.schema = events.vocabulary, events.schema
        self.symmetric = events.schema.symmetric
        self.index = Index.empty(scales or Scales.of(events), self.symmetric)
        self._store = {name: getattr(events, name)[:0].copy() for name in _COLUMNS}
        self._template = replace(events, **self._store)
        self._prefix_hashes = np.zeros(1, np.uint64)
        self._first_seen = np.zeros(0, np.int64)
        self._hash_order: Ints = np.zeros(0, np.int32)
        self.first_loop = _NEVER
        self._list_nodes(events.nodes)
        self._append(events)

    def __len__(self) -> int:
        return self.index.size // self.index.arcs_per_event

    @property
    def node_count(self) -> int:
        return len(self.vocabulary)

    @property
    def events(self) -> Events:
        """A view, valid until the next `merge`."""
        columns = {name: getattr(self, name) for name in _COLUMNS}
        return replace(self._template, nodes=self.nodes, **columns)

    def count_before(self, time: Any) -> Any:
        """The number of events strictly before a time, or before each of an array of times."""
        return np.searchsorted(self.time, time)

    def fingerprint(self, count: int) -> int:
        """A hash of the first `count` events and the node table: the key for caches."""
        return int(self._prefix_hashes[count] ^ self._nodes_hash)

    def can_take(self, role: Role | None) -> Bools:
        """`[nodes]`: whether each is of the kind for this end of a link."""
        if role and self.schema.bipartite:
            return self.vocabulary.kinds == (role == "dst")
        return np.ones(self.node_count, bool)

    def is_known_before(self, time: int, role: Role | None = None) -> Bools:
        """`[nodes]`: whether each could take `role`, and was seen or listed before `time`."""
        first_seen = grown(self._first_seen, self.node_count, _NEVER)[: self.node_count]
        return (first_seen < time) & self.can_take(role)

    def known_before(self, time: int, role: Role | None = None) -> Ints:
        """Those nodes, in an order that doesn't depend on their numbering."""
        if len(self._hash_order) != self.node_count:
            self._hash_order = np.argsort(self.vocabulary.hashes).astype(np.int32)
        return self._hash_order[self.is_known_before(time, role)[self._hash_order]]

    def seen_as(self, role: Role) -> Ints:
        """The nodes that have been at this end of a link, the most recently active first."""
        return (self.index.by_src if role == "src" else self.index.by_dst).owners()

    def merge(self, events: Events, skip_copies: bool = False) -> Merged:
        """Adds `events`, which share this vocabulary. The later they are, the more it costs."""
        if len(events.nodes.node):
            self._list_nodes(self.nodes.merged(events.nodes))
        fresh = events[~self._holds(events)] if skip_copies and len(events) else events
        late = int(np.count_nonzero(fresh.time < self.time[-1]))
        if len(fresh):
            kept = int(self.count_before(fresh.time[0]))
            tail = joined(self.events[kept:], fresh)
            self.index = self.index.truncated(kept)
            self._append(tail)
        return Merged(len(fresh), len(events) - len(fresh), late)

    def copy(self) -> Self:
        return deepcopy(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        views = dict.fromkeys(_COLUMNS)
        twin.__dict__ = deepcopy(self.__dict__ | views, memo)
        twin._expose()
        return twin

    def _holds(self, events: Events) -> Bools:
        """Which rows are copies. If the history has a row twice, a third copy is a new event."""
        start, stop = self.count_before([events.time[0], events.time[-1] + 1])
        # Input that lacks the feature columns has zeros there, and is matched without them.
        compared = bool(events.features.any())
        held = np.sort(hash_events(self.events[start:stop], compared))
        rows = hash_events(events, compared)
        copies = np.searchsorted(held, rows, "right") - np.searchsorted(held, rows)
        if not copies.any():
            return copies > 0
        return pd.Series(rows).groupby(rows).cumcount().to_numpy() < copies

    def _append(self, events: Events) -> None:
        start, stop = len(self), len(self) + len(events)
        for name in _COLUMNS:
            self._store[name] = grown(self._store[name], stop)
            self._store[name][start:stop] = getattr(events, name)
        hashes = self._prefix_hashes = grown(self._prefix_hashes, stop + 1)
        hashes[start + 1 : stop + 1] = hashes[start] + np.cumsum(hash_events(events))
        self._see(events.src, events.time)
        self._see(events.dst, events.time)
        self.first_loop = int(events.time[events.src == events.dst].min(initial=self.first_loop))
        self.index = self.index.appended(events)
        self._expose()

    def _expose(self) -> None:
        self.src, self.dst, self.time, self.features = (
            self._store[name][: len(self)] for name in _COLUMNS
        )

    def _list_nodes(self, nodes: NodeTable) -> None:
        self.nodes = nodes
        rows = hash_rows(self.vocabulary.hashes[nodes.node], nodes.since, *nodes.values.T)
        self._nodes_hash = rows.sum()
        self._see(nodes.node, nodes.since)

    def _see(self, nodes: Ints, times: Ints) -> None:
        self._first_seen = grown(self._first_seen, self.node_count, _NEVER)
        np.minimum.at(self._first_seen, nodes, times)


def joined(old: Events, new: Events) -> Events:
    """The events of both, which share a vocabulary, in canonical order."""
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(old, name), getattr(new, name)]) for name in _COLUMNS
    }
    return replace(old, **columns).canonical()
