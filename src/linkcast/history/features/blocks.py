"""The registry of the window model's features. Each block owns its names and fills its columns.

A feature of a node or pair without a past is 0.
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
from linkcast.history.index import Index

LAUNCH_FEATURES = ("has_like_partners", "links_with_like")
LAUNCH_WEIGHTS = (-0.35, 0.3)
"""What to expect of them in a log that has shown no launch."""
_LAUNCH_SCALE = np.float32(4)
_UNUSED = ("weight", "hour_fit", "weekday_fit")
"""Counts that are about the moment of the next event, or that mean something else in each log."""


@dataclass(frozen=True)
class Pairs:
    """Pairs at a cut-off. Those of one source should be adjacent, to share its exploration."""

    cutoff: Cutoff
    src: Ints
    dst: Ints
    explored: Floats | None = None
    """Their `NEIGHBORHOOD` features, where retrieval has found them already."""

    @cached_property
    def offsets(self) -> Ints:
        """Where each run of one source starts, and the end."""
        return as_longs(np.append(np.flatnonzero(np.diff(self.src, prepend=-2)), len(self.src)))

    @cached_property
    def sources(self) -> Ints:
        return as_nodes(self.src[self.offsets[:-1]])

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


def _source(pairs: Pairs) -> Floats:
    return pairs.of_each(node_features(pairs.cutoff, pairs.sources))


def _destination(pairs: Pairs) -> Floats:
    row, nodes = pd.factorize(pairs.dst)
    return _node_counts(pairs.cutoff, pairs.cutoff.history.index, nodes).take(row, axis=0)


def _pair_counts(pairs: Pairs) -> Floats:
    cutoff, out = pairs.cutoff, _table(len(pairs.src), counts.PAIR_COUNTS)
    counts.count_pairs(cutoff.history.index, *_ends(pairs), cutoff.now, cutoff.limit, out)
    return counts.take_logarithms(out)[:, _PAIR_COLUMNS]


def _pair_periodicity(pairs: Pairs) -> Floats:
    out = _table(len(pairs.src), periodicity.PERIODICITY)
    periodicity.time_pairs(pairs.cutoff.history.index, pairs.cutoff.frame, *_ends(pairs), out)
    return out


def _neighborhood(pairs: Pairs) -> Floats:
    if pairs.explored is not None:
        return pairs.explored
    return neighborhood(pairs.cutoff, pairs.sources, pairs.offsets, pairs.dst)


def _factors(pairs: Pairs) -> Floats:
    cutoff, out = pairs.cutoff, _table(len(pairs.src), FACTOR_FEATURES)
    vectors = cutoff.factors.fold_in(cutoff.history.index, pairs.sources, cutoff.limit)
    score_factors(cutoff.factors, vectors, pairs.offsets, as_nodes(pairs.dst), out)
    scores = out[:, :-1]
    scores[:] = np.sign(scores) * counts.take_logarithms(1 + FACTOR_RESOLUTION * np.abs(scores))
    return out


def _attributes(pairs: Pairs) -> Floats:
    cutoff, out = pairs.cutoff, np.zeros((len(pairs.src), len(ATTRIBUTE_FEATURES)), np.float32)
    if tokens := cutoff.attributes.tokens:
        asked = pairs.sources, cutoff.limit, pairs.offsets, as_nodes(pairs.dst)
        working = empty_profile(), np.zeros((tokens, 6), np.float32)
        compare_attributes(cutoff.history.index, cutoff.attributes.by_node, *asked, *working, out)
        out = np.sqrt(out)
    return out


def _prefixed(prefix: str, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"{prefix}_{name}" for name in names)


BLOCKS = (
    Block("source", _prefixed("src", NODE_FEATURES), _source),
    Block("destination", _prefixed("dst", _NODE_COUNTS), _destination),
    Block("pair", tuple(counts.PAIR_COUNTS[column] for column in _PAIR_COLUMNS), _pair_counts),
    Block("periodicity", _prefixed("pair", periodicity.PERIODICITY), _pair_periodicity),
    Block("neighborhood", NEIGHBORHOOD, _neighborhood),
    Block("factors", FACTOR_FEATURES, _factors),
    Block("attributes", ATTRIBUTE_FEATURES, _attributes),
)
PAIR_FEATURES = tuple(name for block in BLOCKS for name in block.names)


def pair_features(pairs: Pairs) -> Floats:
    """`[pairs, PAIR_FEATURES]`"""
    return np.hstack([block.compute(pairs) for block in BLOCKS])


def launch_features(features: Floats) -> Floats:
    """`[pairs, LAUNCH_FEATURES]` of destinations without links, from the source's with their like.

    They are scaled up, since nothing else tells of such a destination and their prior is weak.
    """
    received, sent, likeness = (
        features[:, PAIR_FEATURES.index(name)]
        for name in ("dst_in_count", "src_out_decayed0", "like_all_partners")
    )
    links = np.expm1(sent / counts.LOG_SCALE) / counts.COUNT_RESOLUTION
    columns = np.column_stack([np.full_like(links, 2), np.log1p(10 * links * likeness**2)])
    return _LAUNCH_SCALE * columns * ((received == 0) & (likeness > 0))[:, None]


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
