"""Pair evidence: the features that rules and next-event decoders read, each at its own time."""

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import as_longs, as_nodes, in_parallel, kernel, subroutine
from linkcast.history.features.baskets import tally_baskets, tally_co_recipients
from linkcast.history.features.counts import (
    NODE_COUNTS,
    PAIR_COUNTS,
    count_node,
    count_nodes,
    count_pair,
    moment,
    take_logarithms,
)
from linkcast.history.features.tally import CHANNELS, FRONTIER, RESOLUTION, Tally, clear, reached
from linkcast.history.features.transitions import follow_transitions
from linkcast.history.features.walks import walk
from linkcast.history.history import History
from linkcast.history.index import Index

NODE_EVIDENCE = NODE_COUNTS
PAIR_EVIDENCE = (
    *(f"{end}_{name}" for end in ("src", "dst") for name in NODE_COUNTS),
    *PAIR_COUNTS,
    *CHANNELS[:FRONTIER],
)

_NODE = len(NODE_EVIDENCE)


def node_evidence(history: History, nodes: Ints, times: Ints | int) -> Floats:
    """`[nodes, len(NODE_EVIDENCE)]`"""
    nodes = as_nodes(nodes)
    times = as_longs(np.broadcast_to(times, len(nodes)))
    limits, out = history.index.limits(times), np.empty((len(nodes), _NODE), np.float32)

    def work(rows: slice) -> None:
        count_nodes(history.index, nodes[rows], times[rows], limits[rows], out[rows])
        take_logarithms(out[rows])

    in_parallel(work, len(nodes), grain=2048)
    return out


def pair_evidence(history: History, src: Ints, times: Ints, offsets: Ints, dst: Ints) -> Floats:
    """`[pairs, len(PAIR_EVIDENCE)]`, for the ragged queries that `Queries` describes."""
    index, src, dst = history.index, as_nodes(src), as_nodes(dst)
    times, offsets = as_longs(times), as_longs(offsets)
    limits, out = index.limits(times), np.empty((len(dst), len(PAIR_EVIDENCE)), np.float32)

    def work(rows: slice) -> None:
        bounds = offsets[rows.start : rows.stop + 1]
        tally = Tally.empty(history.node_count, index.scales.beam)
        _describe_pairs(index, src[rows], times[rows], limits[rows], bounds, dst, tally, out)
        take_logarithms(out[bounds[0] : bounds[-1]])

    in_parallel(work, len(src))
    return out


@subroutine
def explore(index: Index, src: int, time: int, limit: int, tally: Tally) -> None:
    """Fills the evidence's channels of the tally for one query."""
    clear(tally)
    follow_transitions(index, src, time, limit, tally)
    walk(index, src, limit, tally)
    tally_baskets(index, src, limit, tally)
    tally_co_recipients(index, src, limit, tally)


@kernel
def _describe_pairs(
    index: Index, src: Ints, times: Ints, limits: Ints, offsets: Ints, dst: Ints,
    tally: Tally, out: Floats,
) -> None:  # fmt: skip
    for q in range(len(src)):
        if offsets[q] == offsets[q + 1]:
            continue
        now, limit, first = moment(index, times[q]), limits[q], out[offsets[q]]
        explore(index, src[q], times[q], limit, tally)
        count_node(index, src[q], now, limit, first)
        for pair in range(offsets[q], offsets[q + 1]):
            row = out[pair]
            for column in range(_NODE):
                row[column] = first[column]
            count_node(index, dst[pair], now, limit, row[_NODE:])
            count_pair(index, src[q], dst[pair], now, limit, row[2 * _NODE :])
            mass = reached(tally, dst[pair])
            for channel in range(FRONTIER):
                row[channel - FRONTIER] = 1 + RESOLUTION * mass[channel]
