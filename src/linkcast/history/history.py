"""The events that a model has seen, in canonical order, with their index."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from linkcast.arrays import Appendable, Bools, Ints, State, first_rows
from linkcast.claims import Claim
from linkcast.data import Events, NodeTable, Role
from linkcast.history.compiled import copied, grown
from linkcast.history.hashing import hash_events, hash_rows
from linkcast.history.index import Index
from linkcast.history.scales import Scales
from linkcast.history.timelines import NO_ARC

_NEVER = np.iinfo(np.int64).max
_COLUMNS = ("src", "dst", "time", "features")


class History:
    """An immutable value, which follows from the set of events and not from their delivery.

    Any number of threads may read one while others derive new ones from it. Later events are
    written past its end in buffers that both share, in O(1) amortised. Other changes copy it.
    """

    def __init__(
        self, events: Events, scales: Scales | None = None, saved: State | None = None
    ) -> None:
        """`saved` is the `index_state` of these very events. It then owns the arrays of both."""
        self.vocabulary, self.schema = events.vocabulary, events.schema
        self.symmetric = events.schema.symmetric
        self.index = Index.empty(scales or Scales.of(events), self.symmetric)
        self._store = {name: getattr(events, name)[:0].copy() for name in _COLUMNS}
        self._summary = events.summary
        self._prefix_hashes = np.zeros(1, np.uint64)
        self._first_event = np.zeros(0, np.int64)
        self._hash_order: Ints = np.zeros(0, np.int32)
        self.first_loop = _NEVER
        self._list_nodes(events.nodes)
        if saved is None:
            self._append(events)
        else:
            self._restore(events, saved)

    def __len__(self) -> int:
        return self.index.size // self.index.arcs_per_event

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    @property
    def node_count(self) -> int:
        return len(self.vocabulary)

    @property
    def events(self) -> Events:
        """A view, not to be written to."""
        columns = (self.src, self.dst, self.time, self.features)
        return Events(*columns, self.vocabulary, self.schema, self.nodes, self._summary)

    def count_before(self, time: Any) -> Any:
        """The number of events strictly before a time, or before each of an array of times."""
        return np.searchsorted(self.time, time)

    def fingerprint(self, count: int, time: int = _NEVER) -> int:
        """A hash of the first `count` events and the node table up to `time`: a key for caches."""
        rows = self._listed_since.searchsorted(time, "right")
        return int(self._prefix_hashes[count] ^ self._node_hashes[rows])

    def can_take(self, role: Role | None) -> Bools:
        """`[nodes]`: whether each is of the kind for this end of a link."""
        if role and self.schema.bipartite:
            return self.vocabulary.kinds == (role == "dst")
        return np.ones(self.node_count, bool)

    def is_known_before(self, time: int, role: Role | None = None) -> Bools:
        """`[nodes]`: whether each could take `role`, and was seen or listed before `time`."""
        first_event = grown(self._first_event, self.node_count, _NEVER)[: self.node_count]
        known = first_event < self.count_before(time)
        known[self.nodes.node[self.nodes.since < time]] = True
        return known & self.can_take(role)

    def first_events(self, nodes: Ints) -> Ints:
        """The row of each node's first event: `len(self)` or more for one that has none."""
        return grown(self._first_event, self.node_count, _NEVER)[nodes]

    def known_before(self, time: int, role: Role | None = None) -> Ints:
        """Those nodes, in hash order."""
        return self.in_hash_order(self.is_known_before(time, role))

    def in_hash_order(self, chosen: Bools) -> Ints:
        """The `chosen` nodes, in an order that doesn't depend on their numbering."""
        if len(self._hash_order) != self.node_count:
            self._hash_order = np.argsort(self.vocabulary.hashes).astype(np.int32)
        return self._hash_order[chosen[self._hash_order]]

    def seen_as(self, role: Role) -> Ints:
        """The nodes that have been at this end of a link, the most recently active first."""
        return (self.index.by_src if role == "src" else self.index.by_dst).owners(self.index.size)

    def merged(self, events: Events, without: Ints | None = None) -> Self:
        """A history that also has `events` and their node table, but not the rows `without`.

        It takes their schema, summary and vocabulary, which is this one or a copy with more ids.
        """
        removed = np.zeros(0, np.int64) if without is None else without
        changed = np.append(events.time[:1], self.time[removed])
        twin = copy(self)
        twin.vocabulary, twin.schema = events.vocabulary, events.schema
        twin._summary = events.summary
        if (nodes := self.nodes.merged(events.nodes)) is not self.nodes:
            twin._list_nodes(nodes)
        if not len(changed):
            return twin
        kept = int(self.count_before(changed.min()))
        held = twin.events[kept:]
        tail = joined(held[np.delete(np.arange(len(held)), removed - kept)], events)
        follows = np.array_equal(hash_events(tail[: len(held)]), hash_events(held))
        if follows and self._claim.take():
            twin._append(tail[len(held) :])
        else:
            twin._copy_first(kept)
            twin._append(tail)
        return twin

    def copy(self) -> Self:
        """The same value in buffers of its own, to append to without slowing this one's update."""
        twin = copy(self)
        twin._copy_first(len(self))
        twin._append(self.events[:0])
        return twin

    def index_state(self) -> State:
        """What takes long to compute from the events."""
        hashes = Appendable(self._prefix_hashes[: len(self) + 1])
        return {"index": self.index.to_state(), "prefix_hashes": hashes}

    # The rest change a History, and so are only for one that nobody else holds yet.

    def _copy_first(self, count: int) -> None:
        if count < len(self) and self.first_loop >= self.time[count]:
            self.first_loop = _NEVER
        self.index = self.index.prefix(count)
        self._store = {name: copied(column, count) for name, column in self._store.items()}
        self._prefix_hashes = copied(self._prefix_hashes, count + 1)
        self._first_event = np.where(self._first_event < count, self._first_event, _NEVER)

    def _append(self, events: Events) -> None:
        start, stop = len(self), len(self) + len(events)
        self._store = {name: grown(column, stop) for name, column in self._store.items()}
        for name, column in self._store.items():
            column[start:stop] = getattr(events, name)
        hashes = self._prefix_hashes = grown(self._prefix_hashes, stop + 1)
        hashes[start + 1 : stop + 1] = hashes[start] + np.cumsum(hash_events(events))
        self._first_event = grown(self._first_event, self.node_count, _NEVER)
        for nodes in (events.src, events.dst):
            np.minimum.at(self._first_event, nodes, np.arange(start, stop))
        self._take(self.index.appended(events), events)

    def _restore(self, events: Events, saved: State) -> None:
        index = self.index.restored(saved["index"], events)
        first_rows(saved["prefix_hashes"], len(events) + 1, self._prefix_hashes)
        self._prefix_hashes = saved["prefix_hashes"]
        self._store = {name: getattr(events, name) for name in _COLUMNS}
        as_src, as_dst = (
            grown(lines.first_arcs(), self.node_count, NO_ARC)[: self.node_count]
            for lines in (index.by_src, index.by_dst)
        )
        first = np.minimum(as_src, as_dst).astype(np.int64)
        self._first_event = np.where(first < NO_ARC, first // index.arcs_per_event, _NEVER)
        self._take(index, events)

    def _take(self, index: Index, added: Events) -> None:
        self.first_loop = int(added.time[added.src == added.dst].min(initial=self.first_loop))
        self.index, self._claim = index, Claim()
        self.src, self.dst, self.time, self.features = (
            self._store[name][: len(self)] for name in _COLUMNS
        )

    def _list_nodes(self, nodes: NodeTable) -> None:
        self.nodes = nodes
        ids, order = self.vocabulary.hashes[nodes.node], np.argsort(nodes.since)
        rows = hash_rows(ids, nodes.since, *nodes.values.T, *nodes.text_hashes)
        self._listed_since = nodes.since[order]
        self._node_hashes = np.append(np.uint64(0), rows[order].cumsum())


def joined(old: Events, new: Events) -> Events:
    """The events of both, which share a vocabulary, in canonical order."""
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(old, name), getattr(new, name)]) for name in _COLUMNS
    }
    return replace(old, **columns).canonical()
