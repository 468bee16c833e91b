"""The log's own edge features, averaged over the latest events of a node or a pair."""

import math
from typing import Any

import numpy as np
import pandas as pd

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import as_nodes, kernel, subroutine
from linkcast.history.features.cutoff import Cutoff
from linkcast.history.features.pairs import Pairs
from linkcast.history.index import Index, pair_arcs, slowest_rate
from linkcast.history.timelines import arcs_before

EDGE_STATISTICS = ("mean", "recent")
MOST_COLUMNS = 16
"""Further features are added onto these, as in feature hashing."""

_ARCS, _RECENT_SPEED = 16, 12


def node_edge_features(cutoff: Cutoff, nodes: Ints, reverse: bool = False) -> Floats:
    """`[nodes, _]`: features that only this log has, so that no shipped weight reads them."""
    return _averaged(cutoff, average_nodes, cutoff.index(reverse), as_nodes(nodes))


def pair_edge_features(pairs: Pairs) -> Floats:
    """`[pairs, _]`: as `node_edge_features`, for the pair and for each end."""
    cutoff = pairs.cutoff
    own = _averaged(cutoff, average_pairs, cutoff.history.index, *pairs.ends)
    if not own.shape[1]:
        return own
    row, nodes = pd.factorize(pairs.dst)
    source = pairs.of_each(node_edge_features(cutoff, pairs.sources))
    return np.hstack([own, source, node_edge_features(cutoff, nodes, reverse=True)[row]])


def _averaged(cutoff: Cutoff, average: Any, index: Index, *ends: Ints) -> Floats:
    features = cutoff.history.features
    shape = len(EDGE_STATISTICS), min(features.shape[1], MOST_COLUMNS)
    out = np.zeros((len(ends[0]), *shape), np.float32)
    if out.size:
        average(index, features, cutoff.feature_scales, *ends, cutoff.limit, out)
    return out.reshape(len(out), shape[0] * shape[1])


@kernel
def average_nodes(
    index: Index, features: Floats, scales: Floats, nodes: Ints, limit: int, out: Floats
) -> None:
    """Adds to `out[nodes, statistics, columns]`."""
    for i in range(len(nodes)):
        _average(index, features, scales, arcs_before(index.by_src, nodes[i], limit), limit, out[i])


@kernel
def average_pairs(
    index: Index, features: Floats, scales: Floats, src: Ints, dst: Ints, limit: int, out: Floats
) -> None:
    for i in range(len(src)):
        _average(index, features, scales, pair_arcs(index, src[i], dst[i], limit), limit, out[i])


@subroutine
def _average(
    index: Index, features: Floats, scales: Floats, arcs: Ints, limit: int, out: Floats
) -> None:
    count, rate = min(len(arcs), _ARCS), _RECENT_SPEED * slowest_rate(index.scales)
    share = 1 / math.ceil(features.shape[1] / MOST_COLUMNS) ** 0.5
    for arc in arcs[len(arcs) - count :]:
        recency = math.exp((index.time[arc] - index.time[limit - 1]) * rate)
        for feature, raw in enumerate(features[arc // index.arcs_per_event]):
            value = share * (math.asinh(raw) - scales[0, feature]) / scales[1, feature]
            out[0, feature % MOST_COLUMNS] += value / (count + 1)
            out[1, feature % MOST_COLUMNS] += value * recency / count**0.5
