"""The log's own edge features, averaged over the latest events of a node or a pair."""

import math

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import kernel, subroutine
from linkcast.history.index import Index, pair_arcs, slowest_rate
from linkcast.history.timelines import arcs_before

EDGE_STATISTICS = ("mean", "recent")
MOST_COLUMNS = 16
"""Further features are added onto these, as in feature hashing."""

_ARCS, _RECENT_SPEED = 16, 12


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
