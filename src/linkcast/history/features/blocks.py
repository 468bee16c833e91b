"""The registry of the window model's features. Each block owns its names and fills its columns.

A feature of a node or pair without a past is 0. The shipped network reads the `SHIPPED` blocks. The
`LOCAL` ones, and edge features, are read only by the last layer, which each log learns for itself.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import as_longs, as_nodes
from linkcast.history.features import counts, edge_features, periodicity
from linkcast.history.features.attributes import ATTRIBUTE_FEATURES, compare_attributes
from linkcast.history.features.cutoff import Cutoff
from linkcast.history.features.factors import FACTOR_FEATURES, FACTOR_RESOLUTION, score_factors
from linkcast.history.features.neighborhood import NEIGHBORHOOD, empty_profile, neighborhood
from linkcast.history.features.tally import RELATIVE_CHANNELS, SIMILARITY_CHANNELS
from linkcast.history.index import Index

_CACHED_FROM = 2048
"""With this many pairs, destinations' counts are kept for the next question."""
_UNUSED = ("weight", "hour_fit", "weekday_fit")
"""Counts that are about the moment of the next event, or that mean something else in each log."""


@dataclass(frozen=True)
class Pairs:
    """Pairs at a cut-off. Those of one source should be adjacent, to share its exploration."""

    cutoff: Cutoff
    src: Ints
    dst: Ints
    retrieved: Floats | None = None
    """Their `EXPLORED` features, where retrieval has found them already."""

    @cached_property
    def offsets(self) -> Ints:
        """Where each run of one source starts, and the end."""
        return as_longs(np.append(np.flatnonzero(np.diff(self.src, prepend=-2)), len(self.src)))

    @cached_property
    def sources(self) -> Ints:
        return as_nodes(self.src[self.offsets[:-1]])

    @cached_property
    def explored(self) -> Floats:
        if self.retrieved is not None:
            return self.retrieved
        return neighborhood(self.cutoff, self.sources, self.offsets, self.dst)

    @cached_property
    def source(self) -> Floats:
        """`[sources, NODE_FEATURES]`"""
        return node_features(self.cutoff, self.sources)

    @cached_property
    def destination(self) -> Floats:
        """`[pairs, _NODE_COUNTS]`"""
        cutoff, index = self.cutoff, self.cutoff.history.index
        if len(self.dst) < _CACHED_FROM:
            return _node_counts(cutoff, index, self.dst)
        table, is_held = cutoff.node_cache(len(_NODE_COUNTS))
        missing = pd.unique(self.dst[~is_held[self.dst]])
        table[missing] = _node_counts(cutoff, index, missing)
        is_held[missing] = True
        return table.take(self.dst, axis=0)

    @cached_property
    def attributes(self) -> Floats:
        """`[pairs, ATTRIBUTE_FEATURES]`"""
        cutoff, out = self.cutoff, np.zeros((len(self.src), len(ATTRIBUTE_FEATURES)), np.float32)
        if tokens := cutoff.attributes.tokens:
            known = cutoff.history.index, cutoff.attributes.by_node
            asked = self.sources, cutoff.limit, self.offsets, as_nodes(self.dst)
            working = empty_profile(), np.zeros((tokens, 6), np.float32)
            compare_attributes(*known, *asked, *working, out)
            out = np.sqrt(out)
        return out

    def of_each(self, by_source: Floats) -> Floats:
        """A row for each pair, from a row for each of `sources`."""
        return by_source.repeat(np.diff(self.offsets), axis=0)


class Block(NamedTuple):
    group: str
    """What the block is about, as explanations name it."""
    names: tuple[str, ...]
    compute: Callable[[Pairs], Floats]


def _kept(names: Sequence[str]) -> list[int]:
    return [column for column, name in enumerate(names) if not name.endswith(_UNUSED)]


_NODE_COLUMNS, _PAIR_COLUMNS = _kept(counts.NODE_COUNTS), _kept(counts.PAIR_COUNTS)
_NODE_COUNTS = tuple(counts.NODE_COUNTS[column] for column in _NODE_COLUMNS)
NODE_FEATURES = (*_NODE_COUNTS, *periodicity.PERIODICITY)


def node_features(cutoff: Cutoff, nodes: Ints, reverse: bool = False) -> Floats:
    """`[nodes, NODE_FEATURES]` as sources. With `reverse`, as sources of the transposed log."""
    index, nodes = _index(cutoff, reverse), as_nodes(nodes)
    timing = _table(len(nodes), periodicity.PERIODICITY)
    periodicity.time_nodes(index, cutoff.frame, nodes, timing)
    return np.hstack([_node_counts(cutoff, index, nodes), timing])


def _node_counts(cutoff: Cutoff, index: Index, nodes: Ints) -> Floats:
    out = _table(len(nodes), counts.NODE_COUNTS)
    times, limits = (np.full(len(nodes), value) for value in (cutoff.now, cutoff.limit))
    counts.count_nodes(index, as_nodes(nodes), times, limits, out)
    return counts.take_logarithms(out)[:, _NODE_COLUMNS]


def _pair_counts(pairs: Pairs) -> Floats:
    cutoff, out = pairs.cutoff, _table(len(pairs.src), counts.PAIR_COUNTS)
    counts.count_pairs(cutoff.history.index, *_ends(pairs), cutoff.now, cutoff.limit, out)
    return counts.take_logarithms(out)[:, _PAIR_COLUMNS]


def _pair_periodicity(pairs: Pairs) -> Floats:
    out = _table(len(pairs.src), periodicity.PERIODICITY)
    periodicity.time_pairs(pairs.cutoff.history.index, pairs.cutoff.frame, *_ends(pairs), out)
    return out


def _factors(pairs: Pairs) -> Floats:
    cutoff, out = pairs.cutoff, _table(len(pairs.src), FACTOR_FEATURES)
    vectors = cutoff.factors.fold_in(cutoff.history.index, pairs.sources, cutoff.limit)
    score_factors(cutoff.factors, vectors, pairs.offsets, as_nodes(pairs.dst), out)
    scores = out[:, :-1]
    scores[:] = np.sign(scores) * counts.take_logarithms(1 + FACTOR_RESOLUTION * np.abs(scores))
    return out


def _content(pairs: Pairs) -> Floats:
    """Whether the destination is a launch, the source's links with its like, and the affinity."""
    cutoff, out = pairs.cutoff, np.zeros((len(pairs.src), len(CONTENT_FEATURES)), np.float32)
    if cutoff.attributes.tokens:
        sent = pairs.of_each(pairs.source[:, NODE_FEATURES.index("out_decayed0")])
        links = np.expm1(sent / counts.LOG_SCALE) / counts.COUNT_RESOLUTION
        likeness = pairs.attributes[:, ATTRIBUTE_FEATURES.index("like_all_partners")]
        out[:, 0] = pairs.destination[:, _NODE_COUNTS.index("in_count")] == 0
        out[:, 1] = out[:, 0] * np.log1p(10 * links * likeness**2)
        run = pairs.of_each(np.arange(len(pairs.sources)))
        out[:, 2] = cutoff.affinity.scores(pairs.sources, run, pairs.dst)
    return out


def _prefixed(prefix: str, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"{prefix}_{name}" for name in names)


CONTENT_FEATURES = ("is_launch", "links_with_like", "affinity")

SHIPPED = (
    Block("source", _prefixed("src", NODE_FEATURES), lambda pairs: pairs.of_each(pairs.source)),
    Block("destination", _prefixed("dst", _NODE_COUNTS), lambda pairs: pairs.destination),
    Block("pair", tuple(counts.PAIR_COUNTS[column] for column in _PAIR_COLUMNS), _pair_counts),
    Block("periodicity", _prefixed("pair", periodicity.PERIODICITY), _pair_periodicity),
    Block("neighborhood", NEIGHBORHOOD, lambda pairs: pairs.explored[:, : len(NEIGHBORHOOD)]),
    Block("factors", FACTOR_FEATURES, _factors),
    Block("attributes", ATTRIBUTE_FEATURES, lambda pairs: pairs.attributes),
)
LOCAL = (
    Block("similarity", SIMILARITY_CHANNELS, lambda pairs: pairs.explored[:, len(NEIGHBORHOOD) :]),
    Block("attributes", CONTENT_FEATURES, _content),
)
PAIR_FEATURES, LOCAL_FEATURES = (
    tuple(name for block in blocks for name in block.names) for blocks in (SHIPPED, LOCAL)
)
LOCAL_PRIORS = {
    **dict.fromkeys(SIMILARITY_CHANNELS, (0.0, 0.5)),
    **dict.fromkeys(RELATIVE_CHANNELS, (0.0, 2.0)),
    **{"is_launch": (-1.5, 1.2), "links_with_like": (1.2, 0.6), "affinity": (0.0, 0.3)},
}
"""The mean and the standard deviation of each local feature's weight, before any window is read."""


def pair_features(pairs: Pairs, blocks: Sequence[Block] = SHIPPED) -> Floats:
    """`[pairs, PAIR_FEATURES]`, or the columns of other `blocks`."""
    return np.hstack([block.compute(pairs) for block in blocks])


def node_edge_features(cutoff: Cutoff, nodes: Ints, reverse: bool = False) -> Floats:
    """`[nodes, _]`: features that only this log has, so that no shipped weight reads them."""
    return _averaged(cutoff, edge_features.average_nodes, _index(cutoff, reverse), as_nodes(nodes))


def pair_edge_features(pairs: Pairs) -> Floats:
    """`[pairs, _]`: as `node_edge_features`, for the pair and for each end."""
    cutoff = pairs.cutoff
    own = _averaged(cutoff, edge_features.average_pairs, cutoff.history.index, *_ends(pairs))
    if not own.shape[1]:
        return own
    row, nodes = pd.factorize(pairs.dst)
    source = pairs.of_each(node_edge_features(cutoff, pairs.sources))
    return np.hstack([own, source, node_edge_features(cutoff, nodes, reverse=True)[row]])


def _averaged(cutoff: Cutoff, average: Any, index: Index, *ends: Ints) -> Floats:
    features = cutoff.history.features
    shape = len(edge_features.EDGE_STATISTICS), min(features.shape[1], edge_features.MOST_COLUMNS)
    out = np.zeros((len(ends[0]), *shape), np.float32)
    if out.size:
        average(index, features, cutoff.feature_scales, *ends, cutoff.limit, out)
    return out.reshape(len(out), shape[0] * shape[1])


def _index(cutoff: Cutoff, reverse: bool) -> Index:
    return cutoff.history.index.transposed() if reverse else cutoff.history.index


def _ends(pairs: Pairs) -> tuple[Ints, Ints]:
    return as_nodes(pairs.src), as_nodes(pairs.dst)


def _table(rows: int, names: Sequence[str]) -> Floats:
    return np.empty((rows, len(names)), np.float32)
