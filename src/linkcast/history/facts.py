"""Exact facts about pairs, and the Katz index: what the rules and the report read."""

from typing import NamedTuple

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import as_longs, as_nodes, in_parallel, kernel, subroutine
from linkcast.history.features.tally import Tally, clear, reached
from linkcast.history.features.walks import DAMPING, WALKS, walk
from linkcast.history.index import Index, pair_arcs, slowest_rate
from linkcast.history.queries import Queries
from linkcast.history.timelines import arcs_before


class Facts(NamedTuple):
    """For each pair, from the events strictly before its query. Rows are -1 where there is none."""

    count: Ints  # type: ignore[assignment]
    last_event: Ints
    """The history's row of the pair's latest event."""
    dst_count: Ints
    dst_last_event: Ints
    src_count: Ints


def facts(queries: Queries) -> Facts:
    index, query = queries.history.index, queries.query_of_pair
    out = np.empty((5, len(query)), np.int32)
    src, limits = as_nodes(queries.src[query]), index.limits(queries.time)[query]
    _look_up(index, src, as_nodes(queries.dst), limits, out)
    return Facts(*out)


def katz(queries: Queries) -> Floats:
    """`[pairs]`: Σ β^l Â^l, where Â is the decayed, symmetrically normalised adjacency.

    Walks are as long and as wide as the history's `Scales` allow.
    """
    history, index = queries.history, queries.history.index
    src, dst = as_nodes(queries.src), as_nodes(queries.dst)
    times, offsets = as_longs(queries.time), as_longs(queries.offsets)
    limits, out = index.limits(times), np.zeros(len(dst))

    def work(rows: slice) -> None:
        tally = Tally.empty(history.node_count, index.scales.beam)
        _katz(index, src[rows], limits[rows], offsets[rows.start : rows.stop + 1], dst, tally, out)

    in_parallel(work, len(src))
    return out


@kernel
def _look_up(index: Index, src: Ints, dst: Ints, limits: Ints, out: Ints) -> None:
    for i in range(len(src)):
        pair = pair_arcs(index, src[i], dst[i], limits[i])
        for row, arcs in ((0, pair), (2, arcs_before(index.by_dst, dst[i], limits[i]))):
            out[row, i] = len(arcs)
            out[row + 1, i] = arcs[-1] // index.arcs_per_event if len(arcs) else -1
        out[4, i] = len(arcs_before(index.by_src, src[i], limits[i]))


@kernel
def _katz(
    index: Index, src: Ints, limits: Ints, offsets: Ints, dst: Ints, tally: Tally, out: Floats
) -> None:
    for q in range(len(src)):
        clear(tally)
        walk(index, src[q], limits[q], tally)
        degree = _degree(index, src[q], limits[q])
        for pair in range(offsets[q], offsets[q + 1]):
            mass, visits = reached(tally, dst[pair]), 0.0
            for step in range(4):
                visits += DAMPING ** (step + 1) * mass[WALKS + 2 * step]
            if visits:  # Â^l is the walk's D⁻¹A to the l, between D^½ and D^-½.
                out[pair] = visits * np.sqrt(degree / _degree(index, dst[pair], limits[q]))


@subroutine
def _degree(index: Index, node: int, limit: int) -> float:
    degree = 1e-30
    for lines in (index.by_src, index.by_dst):
        for arc in arcs_before(lines, node, limit)[-1:]:
            age = (index.time[limit - 1] - index.time[arc]) * slowest_rate(index.scales)
            degree += lines.sums[arc, 0] * np.exp(-age)
    return degree
