"""What is known about nodes apart from their links."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from linkcast.arrays import Floats, Ints, State


@dataclass(frozen=True, eq=False)
class NodeTable:
    """Row i says that `node[i]` exists, and has `values[i]`, from tick `since[i]` on."""

    node: Ints
    since: Ints
    values: Floats

    ALWAYS: ClassVar[int] = -(2**62)

    @classmethod
    def empty(cls, attributes: int = 0) -> "NodeTable":
        values = np.zeros((0, attributes), dtype=np.float32)
        return cls(np.zeros(0, dtype=np.int32), np.zeros(0, dtype=np.int64), values)

    def __len__(self) -> int:
        return len(self.node)

    def __getitem__(self, rows: Ints) -> "NodeTable":
        return NodeTable(self.node[rows], self.since[rows], self.values[rows])

    def at(self, nodes: Ints, times: Ints | int) -> Floats:
        """`[queries, attributes]`: each node's latest row with `since <= time`, or zeros."""
        nodes = np.asarray(nodes)
        if not self.values.size:
            return np.zeros((*nodes.shape, self.values.shape[1]), dtype=np.float32)
        starts, keys, order = self._index
        wanted = nodes.astype(np.int64) * (len(starts) + 1) + starts.searchsorted(times, "right")
        place = keys.searchsorted(wanted) - 1
        rows = order[place]
        values = self.values[rows]
        values[(place < 0) | (self.node[rows] != nodes)] = 0
        return values

    def merged(self, other: "NodeTable") -> "NodeTable":
        """The rows of both. Where both have one for a node and time, `other`'s holds."""
        if not len(self) or not len(other):
            return other if len(other) else self
        node, since = np.append(self.node, other.node), np.append(self.since, other.since)
        both = NodeTable(node, since, np.concatenate([self.values, other.values]))
        _, keys, order = both._index
        return both[order[np.append(keys[1:] != keys[:-1], True)]]

    def renumbered(self, new_number: Ints) -> "NodeTable":
        return replace(self, node=new_number[self.node])

    def to_state(self) -> State:
        return {"node": self.node, "since": self.since, "values": self.values}

    @cached_property
    def _index(self) -> tuple[Ints, Ints, Ints]:
        """The distinct times, a sorted key of (node, rank of time), and the row of each key."""
        starts, rank = np.unique(self.since, return_inverse=True)
        keys = self.node.astype(np.int64) * (len(starts) + 1) + rank
        order = np.argsort(keys, kind="stable")
        return starts, keys[order], order
