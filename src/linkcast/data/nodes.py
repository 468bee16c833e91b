"""The node table: nodes' attributes, which may change over time."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Floats, Ints, State
from linkcast.data.ids import Hashes, hash_texts
from linkcast.data.numbers import Texts
from linkcast.data.words import hashed_words

INHERITED, FROM_LOG, FROM_TABLE = range(3)
"""Where a cell comes from: the node's row before, the log's own columns, or a node table."""


@dataclass(frozen=True, eq=False)
class NodeTable:
    """Nodes' attributes. Row i gives `node[i]` its `values[i]` and `texts[i]` from `since[i]` on.

    `values` has `Schema.attribute_names` and `texts` has `Schema.text_attributes`, with "" for a
    gap. `origins` has the columns of both, so that tables join alike in any order of delivery.
    """

    node: Ints
    since: Ints
    values: Floats
    texts: Texts = field(default_factory=lambda: np.zeros(0, object))
    origins: Ints = field(default_factory=lambda: np.zeros(0, np.int8))

    ALWAYS: ClassVar[int] = -(2**62)

    def __post_init__(self) -> None:
        if self.texts.ndim == 1:
            object.__setattr__(self, "texts", np.zeros((len(self), 0), object))
        if self.origins.ndim == 1:
            shape = len(self), self.values.shape[1] + self.texts.shape[1]
            object.__setattr__(self, "origins", np.full(shape, FROM_TABLE, np.int8))

    @classmethod
    def empty(cls, values: int = 0, texts: int = 0) -> "NodeTable":
        cells = np.zeros((0, values), np.float32), np.zeros((0, texts), object)
        return cls(np.zeros(0, np.int32), np.zeros(0, np.int64), *cells)

    @classmethod
    def stacked(cls, *tables: "NodeTable") -> "NodeTable":
        return cls(*map(np.concatenate, zip(*(table._arrays for table in tables), strict=True)))

    def __len__(self) -> int:
        return len(self.node)

    def __getitem__(self, rows: Ints | Bools) -> "NodeTable":
        return NodeTable(*(array[rows] for array in self._arrays))

    @property
    def from_log(self) -> Bools:
        """Which rows came with an event, and so can't be known to a forecast of that event."""
        return (self.origins == FROM_LOG).any(axis=1)

    def rows_at(self, nodes: Ints, times: Ints | int) -> Ints:
        """Each node's latest row with `since <= time`, or -1."""
        nodes = np.asarray(nodes)
        if not len(self):
            return np.full(nodes.shape, -1)
        starts, keys, order = self._index
        wanted = nodes.astype(np.int64) * (len(starts) + 1) + starts.searchsorted(times, "right")
        place = keys.searchsorted(wanted) - 1
        return np.where((place >= 0) & (self.node[order[place]] == nodes), order[place], -1)

    def at(self, nodes: Ints, times: Ints | int) -> Floats:
        """Each node's `values` at that time, or zeros if it has no row by then."""
        if not self.values.size:
            return np.zeros((*np.shape(nodes), self.values.shape[1]), dtype=np.float32)
        values = self.values[rows := self.rows_at(nodes, times)]
        values[rows < 0] = 0
        return values

    def merged(self, other: "NodeTable") -> "NodeTable":
        """The rows of both, or itself if `other` only repeats what a log has said before."""
        if not len(self) or not len(other):
            return other if len(other) else self
        held = self[touched := np.isin(self.node, other.node)]
        joined = NodeTable.stacked(held, other).resolved()
        if other.from_log.all() and all(map(np.array_equal, joined._arrays, held._sorted._arrays)):
            return self
        return NodeTable.stacked(self[~touched], joined)

    def resolved(self) -> "NodeTable":
        """The table with one row for a node and time, each cell being the latest that was stated.

        Of two tables' cells for one time, the later row's holds. A log's cell counts only if
        nothing was stated up to its time, so a price that varies from sale to sale is one row.
        """
        ordered = self._sorted
        row, origins = np.arange(len(self)), ordered.origins
        opens = np.diff(ordered.node, prepend=-1) != 0
        first = np.maximum.accumulate(row * opens)
        ends = np.flatnonzero(np.roll(opens | (np.diff(ordered.since, prepend=0) != 0), -1))
        starts, table = np.append(0, ends + 1)[:-1], ordered[ends]
        columns = zip(ordered._columns, table._columns, strict=True)
        for n, (cells, result) in enumerate(columns):
            if not n or not np.array_equal(origins[:, n], origins[:, n - 1]):
                before = np.cumsum(stated := origins[:, n] != INHERITED) - stated
                counts = (origins[:, n] == FROM_TABLE) | (stated & (before == before[first]))
                source = np.maximum.accumulate(np.where(counts, row, first))[ends]
                known = counts[source]
                origin = origins[source, n] * (known & (source >= starts))
            result[:] = np.where(known, cells[source], "" if cells.dtype == object else 0)
            table.origins[:, n] = origin
        listed = np.bincount(ends.searchsorted(row), ~ordered.from_log) > 0
        return table[listed | table.origins.any(axis=1)]

    def renumbered(self, new_number: Ints) -> "NodeTable":
        return replace(self, node=new_number[self.node])

    @cached_property
    def text_hashes(self) -> list[Hashes]:
        """The hashes of the cells, for each column of `texts`."""
        return [hash_texts(column, 0) for column in self.texts.T]

    @cached_property
    def words(self) -> list[tuple[Ints, Hashes]]:
        """For each column of `texts`, the row and the hash of each distinct word in a cell."""
        return list(map(hashed_words, self.texts.T))

    def to_state(self) -> State:
        codes, texts = pd.factorize(self.texts.ravel())
        state = {"node": self.node, "since": self.since, "values": self.values}
        codes = codes.astype(np.int32).reshape(self.texts.shape)
        return state | {"origins": self.origins, "texts": list(texts), "codes": codes}

    @classmethod
    def from_state(cls, state: State) -> "NodeTable":
        parts = {name: part for name, part in state.items() if name != "codes"}
        if "texts" in parts:
            parts["texts"] = np.fromiter(map(str, parts["texts"]), object)[state["codes"]]
        return cls(**parts)

    @property
    def _arrays(self) -> tuple[np.ndarray, ...]:
        return self.node, self.since, self.values, self.texts, self.origins

    @property
    def _columns(self) -> list[np.ndarray]:
        return [*self.values.T, *self.texts.T]

    @property
    def _sorted(self) -> "NodeTable":
        return self[self._index[2]]

    @cached_property
    def _index(self) -> tuple[Ints, Ints, Ints]:
        """The distinct times, a sorted key of (node, rank of time), and the row of each key."""
        starts, rank = np.unique(self.since, return_inverse=True)
        keys = self.node.astype(np.int64) * (len(starts) + 1) + rank
        order = np.argsort(keys, kind="stable")
        return starts, keys[order], order
