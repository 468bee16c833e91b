"""A log of who linked with whom and when."""

import hashlib
import html
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Floats, Ints, State
from linkcast.data import interop
from linkcast.data.ids import Hashes
from linkcast.data.nodes import NodeTable
from linkcast.data.schema import Schema, Summary
from linkcast.data.vocabulary import Vocabulary
from linkcast.errors import LinkcastError


@dataclass(frozen=True, eq=False, repr=False)
class Events:
    """A log of events, sorted by time. `to_frame()` gives it in your own ids and times.

    `src` and `dst` are int32 nodes of `vocabulary`, `time` is int64 ticks of `schema.clock`, and
    `features` is float32 `[events, len(schema.feature_names)]`. Rows are in `canonical_order`. A
    slice shares the vocabulary, and the arrays where it can.
    """

    src: Ints
    dst: Ints
    time: Ints
    features: Floats
    vocabulary: Vocabulary
    schema: Schema
    nodes: NodeTable = field(default_factory=NodeTable.empty)
    summary: Summary = field(default_factory=Summary)

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | Bools | Ints) -> "Events":
        if isinstance(rows, str | int | np.integer):
            raise LinkcastError("Events take a slice or a mask. For a table, call to_frame().")
        src, dst, time = self.src[rows], self.dst[rows], self.time[rows]
        return replace(self, src=src, dst=dst, time=time, features=self.features[rows])

    @property
    def targets(self) -> "Events":
        """The events of the sort that is forecast: all, unless they were read with a `target`."""
        return self[self.features[:, -1] > 0] if self.schema.target else self

    def until(self, time: int) -> "Events":
        """The events at or before a tick."""
        return self[: self.time.searchsorted(time, "right")]

    def between(self, after: int, until: int) -> "Events":
        """The events in `(after, until]`, in ticks."""
        return self[slice(*self.time.searchsorted([after, until], "right"))]

    def canonical(self) -> "Events":
        """The same events, oriented if undirected, and put in `canonical_order`."""
        events, hashes = self, self.vocabulary.hashes
        if self.schema.symmetric:
            flip = hashes[self.src] > hashes[self.dst]
            src, dst = np.where(flip, self.dst, self.src), np.where(flip, self.src, self.dst)
            events = replace(self, src=src, dst=dst)
        return events[canonical_order(events.src, events.dst, self.time, self.features, hashes)]

    def compact(self) -> "Events":
        """The same events over a vocabulary of their own, with no trace of what was sliced away."""
        used = np.zeros(len(self.vocabulary), dtype=bool)
        used[self.src] = used[self.dst] = used[self.nodes.node] = True
        kept = np.flatnonzero(used)
        kept = kept[np.argsort(self.vocabulary.hashes[kept])]
        number = np.full(len(used), -1, dtype=np.int32)
        number[kept] = np.arange(len(kept))
        return replace(
            self,
            src=number[self.src],
            dst=number[self.dst],
            vocabulary=self.vocabulary.subset(kept),
            nodes=self.nodes.renumbered(number),
        )

    def read_only(self) -> "Events":
        """A view through which neither the arrays nor the vocabulary can be changed."""
        views: dict[str, Any] = {name: getattr(self, name).view() for name in _ARRAYS}
        for view in views.values():
            view.flags.writeable = False
        return replace(self, **views, vocabulary=self.vocabulary.copy())

    def digest(self) -> str:
        """A short hash of the content, whatever the file's row order or spelling of time."""
        hashes, nodes = self.vocabulary.hashes, self.nodes
        nodes = nodes[np.lexsort((nodes.since, hashes[nodes.node]))]
        digest = hashlib.sha256(bytes([self.schema.directed]))
        links = (hashes[self.src], hashes[self.dst], self.time, self.features)
        for part in (*links, hashes[nodes.node], nodes.since, nodes.values, *nodes.text_hashes):
            digest.update(np.ascontiguousarray(part).ravel().data)
        return digest.hexdigest()[:12]

    def to_frame(self) -> pd.DataFrame:
        """A DataFrame of `src, dst, time` in the log's own ids, by time. Dates are in UTC."""
        labels, times = self.vocabulary.labels, self.schema.clock.values(self.time)
        return pd.DataFrame({"src": labels(self.src), "dst": labels(self.dst), "time": times})

    def examples(self, most: int = 3) -> str:
        """The first few events as text, for a message."""
        shown, show = self[:most], self.schema.clock.format_instant
        src, dst = (self.vocabulary.labels(nodes).tolist() for nodes in (shown.src, shown.dst))
        rows = zip(src, dst, map(show, shown.time), strict=True)
        return ", ".join(f"({u!r:.60}, {v!r:.60}, {time})" for u, v, time in rows)

    def to_temporal_data(self) -> Any:
        """PyG's TemporalData. Nodes are numbers of `vocabulary`, and dates are Unix seconds."""
        return interop.to_temporal_data(self)

    def to_networkx(self) -> Any:
        """A NetworkX multigraph with an edge for each event, holding its time and features.

        Where two kinds of node share an id, nodes are `("src", id)` and `("dst", id)`.
        """
        return interop.to_networkx(self)

    def __repr__(self) -> str:
        return f"<Events: {self._headline()}>"

    def _repr_html_(self) -> str:
        rows = np.arange(len(self)) if len(self) <= 10 else np.r_[:5, len(self) - 5 : len(self)]
        table = self[rows].to_frame().set_axis(rows).to_html()
        return f"<div><p><b>Events</b>: {html.escape(self._headline())}</p>{table}</div>"

    def _headline(self) -> str:
        src, dst, _ = self.schema.columns
        link = f"{len(self):,} {'directed' if self.schema.directed else 'undirected'} links"
        if not len(self):
            return link
        if self.schema.bipartite:
            nodes = f"{len(pd.unique(self.src)):,} {src!r} and {len(pd.unique(self.dst)):,} {dst!r}"
        else:
            nodes = f"{len(pd.unique(np.append(self.src, self.dst))):,} nodes"
        first, last = map(self.schema.clock.format_instant, self.time[[0, -1]])
        return f"{link} among {nodes}, {first} to {last}"

    def to_state(self) -> State:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        return arrays | {name: getattr(self, name).to_state() for name in _PARTS}

    @classmethod
    def from_state(cls, state: State) -> "Events":
        parts: dict[str, Any] = {name: restore(state[name]) for name, restore in _PARTS.items()}
        return cls(**{name: state[name] for name in _ARRAYS}, **parts)


_ARRAYS = ("src", "dst", "time", "features")
_PARTS = {
    "vocabulary": Vocabulary.from_state,
    "schema": Schema.from_state,
    "nodes": NodeTable.from_state,
    "summary": Summary.from_state,
}


def canonical_order(src: Ints, dst: Ints, time: Ints, features: Floats, hashes: Hashes) -> Ints:
    """The permutation that sorts by time, the hash of `src`, the hash of `dst`, then features."""
    order = np.argsort(time)
    tied = _tied(time[order])
    rows = order[tied]
    keys: tuple[Ints, ...] = (hashes[dst[rows]], hashes[src[rows]], time[rows])
    by_link = np.lexsort(keys)
    rows = rows[by_link]
    if features.shape[1]:
        keys = tuple(key[by_link] for key in keys)
        twins = _tied(*keys)
        by_features = np.lexsort((*features[rows[twins]].T[::-1], *(key[twins] for key in keys)))
        rows[twins] = rows[twins][by_features]
    order[tied] = rows
    return order


def _tied(*keys: Ints) -> Bools:
    """Which rows of these sorted keys equal a neighbour in all of them."""
    same = np.logical_and.reduce([key[1:] == key[:-1] for key in keys])
    tied = np.zeros(len(keys[0]), dtype=bool)
    tied[1:] = same
    tied[:-1] |= same
    return tied
