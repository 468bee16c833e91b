"""A node's neighbours strictly before a time, for the encoders."""

from typing import NamedTuple

import numpy as np

from linkcast.arrays import Ints
from linkcast.history.compiled import as_longs, as_nodes, in_parallel, kernel
from linkcast.history.hashing import hash_rows, mix
from linkcast.history.history import History
from linkcast.history.index import Index
from linkcast.history.timelines import arcs_before


class Neighbors(NamedTuple):
    """`[queries, k]`: the other end of each event, and its row in the history. Padded with -1."""

    node: Ints
    event: Ints


def recent_neighbors(
    history: History, nodes: Ints, times: Ints, k: int, since: Ints | None = None
) -> Neighbors:
    """The latest `k` events of each node in `[since, time)`, in either direction, newest first."""
    return _find(history.index, nodes, times, k, since, np.zeros(len(nodes), np.uint64))


def sampled_neighbors(
    history: History, nodes: Ints, times: Ints, k: int, since: Ints | None = None
) -> Neighbors:
    """All of those events if there are at most `k`, or else `k` drawn uniformly.

    The draw is hashed from the node and the time, so it is the same in any batch.
    """
    nodes, times = as_nodes(nodes), np.broadcast_to(as_longs(times), len(nodes))
    seeds = hash_rows(history.vocabulary.hashes[nodes], history.count_before(times))
    return _find(history.index, nodes, times, k, since, seeds | np.uint64(1))


def _find(
    index: Index, nodes: Ints, times: Ints, k: int, since: Ints | None, seeds: Ints
) -> Neighbors:
    nodes = as_nodes(nodes)
    limits = index.limits(np.broadcast_to(times, len(nodes)))
    floors = np.zeros_like(limits) + (0 if since is None else index.limits(since))
    found = np.full((2, len(nodes), k), -1, np.int32)

    def work(rows: slice) -> None:
        _fill(index, nodes[rows], floors[rows], limits[rows], seeds[rows], *found[:, rows])

    in_parallel(work, len(nodes), grain=4096)
    return Neighbors(*found)


@kernel
def _fill(
    index: Index, nodes: Ints, floors: Ints, limits: Ints, seeds: Ints, others: Ints, events: Ints
) -> None:
    """A seed of 0 asks for the latest events."""
    k = others.shape[1]
    for q in range(len(nodes)):
        node = nodes[q]
        sent = arcs_before(index.by_src, node, limits[q])
        received = arcs_before(index.by_dst, node if index.arcs_per_event == 1 else -1, limits[q])
        if floors[q]:
            sent = sent[len(arcs_before(index.by_src, node, floors[q])) :]
            received = received[len(arcs_before(index.by_dst, node, floors[q])) :]
        i, j, total = len(sent) - 1, len(received) - 1, len(sent) + len(received)
        for slot in range(min(k, total)):
            if seeds[q] and total > k:
                drawn = np.int64(mix(seeds[q] + np.uint64(slot)) % np.uint64(total))
                arc = sent[drawn] if drawn < len(sent) else received[drawn - len(sent)]
            elif j < 0 or (i >= 0 and sent[i] > received[j]):
                arc, i = sent[i], i - 1
            else:
                arc, j = received[j], j - 1
            others[q, slot] = index.dst[arc] if index.src[arc] == node else index.src[arc]
            events[q, slot] = arc // index.arcs_per_event
