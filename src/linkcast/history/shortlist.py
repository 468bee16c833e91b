"""The few nodes, out of all, that a node is most plausibly about to link with."""

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Ints
from linkcast.data import Role
from linkcast.history.compiled import as_longs, as_nodes, in_parallel, kernel
from linkcast.history.evidence import explore
from linkcast.history.history import History
from linkcast.history.index import Index, pair_arcs
from linkcast.history.tally import (
    CHANNELS,
    FRONTIER,
    RECEIVED_RANK,
    SENT_RANK,
    SHARED,
    Tally,
    reach,
    select_best,
)

_LATEST_ARCS = 32
_POPULARITY_ARCS = 20_000
_CHANNELS = len(CHANNELS)


def shortlist(
    history: History,
    nodes: Ints,
    times: Ints | int,
    size: int,
    allowed: Bools | None = None,
    new_only: bool = False,
    reverse: bool = False,
    suggested: Ints | None = None,
) -> Ints:
    """`[nodes, size]`: destinations of each node, best first, padded with -1.

    They are its partners, the ends of its walks and transitions, and whoever was just active.
    `allowed` masks the nodes to choose from. With `reverse` they are sources for a destination.
    `suggested[nodes, _]` are more nodes to consider, best first and padded with -1.
    """
    nodes, scales = as_nodes(nodes), history.index.scales
    # A short list needs only the heaviest walks.
    index = history.index._replace(scales=scales._replace(beam=min(scales.beam, size // 3 + 1)))
    times = as_longs(np.broadcast_to(times, len(nodes)))
    limits, out = index.limits(times), np.full((len(nodes), size), -1, np.int32)
    mask = history.can_take("src" if reverse else "dst") if allowed is None else allowed
    hints = np.zeros((len(nodes), 0), np.int32) if suggested is None else suggested

    def work(rows: slice) -> None:
        tally = Tally.empty(history.node_count, max(size, index.scales.beam))
        asked = nodes[rows], times[rows], limits[rows], hints[rows]
        _fill(index, *asked, mask, new_only, reverse, tally, out[rows])

    if size:
        in_parallel(work, len(nodes))
    return out


def popular(
    history: History, time: int, memory: int, allowed: Bools, size: int, role: Role
) -> Ints:
    """Up to `size` allowed nodes, by the partners they drew in about the last `memory` ticks."""
    index = history.index
    limit = int(index.limits(np.array([time]))[0])
    arcs = slice(max(limit - _POPULARITY_ARCS, 0), limit)
    # A heavy tail, so that older arcs still order the nodes of a log that has gone quiet.
    weight = 1 / (1 + (time - index.time[arcs]) / memory) ** 2 / index.by_pair.sums[arcs, 1]
    ends = [index.dst[arcs], index.src[arcs]][:: 1 if role == "dst" else -1]
    node_of_end, nodes = pd.factorize(np.concatenate(ends))
    pull = np.bincount(node_of_end, np.concatenate([weight, weight / 2]), len(nodes))
    nodes = nodes[np.argsort(-pull, kind="stable")]
    nodes = nodes[allowed[nodes]][:size]
    if len(nodes) < size:
        others = history.known_before(time)
        others = others[allowed[others]][: 2 * size]
        nodes = np.concatenate([nodes, others[~np.isin(others, nodes)]])[:size]
    return nodes


@kernel
def _fill(
    index: Index, nodes: Ints, times: Ints, limits: Ints, suggested: Ints, allowed: Bools,
    new_only: bool, reverse: bool, tally: Tally, out: Ints,
) -> None:  # fmt: skip
    for q in range(len(nodes)):
        node, limit = nodes[q], limits[q]
        explore(index, node, times[q], limit, tally)
        _prioritise(index, suggested[q], limit, tally)
        for row in range(1, tally.size[0]):
            other = tally.nodes[row]
            src, dst = (other, node) if reverse else (node, other)
            if not allowed[other] or (new_only and len(pair_arcs(index, src, dst, limit))):
                tally.priority[row] = 0
        for slot in range(select_best(tally, out.shape[1])):
            out[q, slot] = tally.nodes[tally.best[slot]]


@kernel
def _prioritise(index: Index, suggested: Ints, limit: int, tally: Tally) -> None:
    for row in range(1, tally.size[0]):
        tally.mass[row, FRONTIER] = 0
    for rank, node in enumerate(suggested):
        if node >= 0:
            reach(tally, node)[FRONTIER] += 0.3 / (rank + 10)
    for arc in range(max(limit - _LATEST_ARCS, 0), limit):
        reach(tally, index.src[arc])[FRONTIER] += 0.25 / _LATEST_ARCS
        reach(tally, index.dst[arc])[FRONTIER] += 0.5 / _LATEST_ARCS
    for row in range(1, tally.size[0]):
        mass = tally.mass[row]
        priority = mass[FRONTIER] + 3 * (mass[SENT_RANK] + mass[RECEIVED_RANK]) - mass[SHARED]
        for channel in range(_CHANNELS):
            priority += mass[channel]
        tally.priority[row] = priority
