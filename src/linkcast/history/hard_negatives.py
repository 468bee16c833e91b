"""Hard negatives for next-event training: the nodes that a source's evidence points to most."""

import numpy as np

from linkcast.arrays import Bools, Ints
from linkcast.history.compiled import as_longs, as_nodes, in_parallel, kernel, subroutine
from linkcast.history.features.evidence import explore
from linkcast.history.features.tally import FRONTIER, Tally, reach, select_best
from linkcast.history.features.walks import RECEIVED_RANK, SENT_RANK, SHARED
from linkcast.history.history import History
from linkcast.history.index import Index

_LATEST_ARCS = 32


def hard_negatives(history: History, sources: Ints, times: Ints | int, size: int) -> Ints:
    """`[sources, size]`: destinations of each source, best first, padded with -1.

    They are its partners, the ends of its walks and transitions, and whoever was just active.
    """
    sources, scales = as_nodes(sources), history.index.scales
    # A short list needs only the heaviest walks.
    index = history.index._replace(scales=scales._replace(beam=min(scales.beam, size // 3 + 1)))
    times = as_longs(np.broadcast_to(times, len(sources)))
    limits, out = index.limits(times), np.full((len(sources), size), -1, np.int32)
    allowed = history.can_take("dst")

    def work(rows: slice) -> None:
        tally = Tally.empty(history.node_count, max(size, index.scales.beam))
        _fill(index, sources[rows], times[rows], limits[rows], allowed, tally, out[rows])

    in_parallel(work, len(sources))
    return out


@kernel
def _fill(
    index: Index, sources: Ints, times: Ints, limits: Ints, allowed: Bools, tally: Tally, out: Ints
) -> None:
    for q in range(len(sources)):
        explore(index, sources[q], times[q], limits[q], tally)
        _prioritise(index, allowed, limits[q], tally)
        for slot in range(select_best(tally, out.shape[1])):
            out[q, slot] = tally.nodes[tally.best[slot]]


@subroutine
def _prioritise(index: Index, allowed: Bools, limit: int, tally: Tally) -> None:
    for row in range(1, tally.size[0]):
        tally.mass[row, FRONTIER] = 0
    for arc in range(max(limit - _LATEST_ARCS, 0), limit):
        reach(tally, index.src[arc])[FRONTIER] += 0.25 / _LATEST_ARCS
        reach(tally, index.dst[arc])[FRONTIER] += 0.5 / _LATEST_ARCS
    for row in range(1, tally.size[0]):
        mass = tally.mass[row]
        priority = mass[FRONTIER] + 3 * (mass[SENT_RANK] + mass[RECEIVED_RANK]) - mass[SHARED]
        for column in range(FRONTIER):
            priority += mass[column]
        tally.priority[row] = priority if allowed[tally.nodes[row]] else 0
