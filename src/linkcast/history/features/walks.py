"""Random walks from a source over the decayed graph, exact on small graphs and capped at hubs."""

import math

from linkcast.arrays import Ints
from linkcast.history.compiled import subroutine
from linkcast.history.features.tally import FRONTIER, Tally, channel, reach, select_best
from linkcast.history.index import Index, slowest_rate
from linkcast.history.timelines import arcs_before

DAMPING = 0.9
"""Katz's β: what a walk's mass is multiplied by at each step past the fourth."""

SENT_RANK, RECEIVED_RANK, WALKS, SHARED = map(
    channel, ("sent_rank", "received_rank", "walk1", "shared_partners")
)
_FRESH_SCALE, _FRESH_SPEED = 2, 36
_OWN_PARTNERS = 256
_ARCS_PER_PARTNER = 4
_LONG = 4


@subroutine
def walk(index: Index, src: int, limit: int, tally: Tally) -> None:
    """Tallies where walks of each length end, and how recent a partner each node is.

    A step follows a pair in either direction, in proportion to its decayed count: once at the
    slowest scale and once, "fresh", at a faster one.
    """
    _step(index, src, limit, _OWN_PARTNERS, 1.0, 1.0, 1, tally)
    for length in range(1, index.scales.steps + 1):
        column = WALKS + 2 * (min(length, _LONG) - 1)
        damping = DAMPING ** max(length - _LONG, 0)
        for row in range(1, tally.size[0]):
            mass = tally.mass[row]
            mass[column] += damping * mass[FRONTIER]
            mass[column + 1] += damping * mass[FRONTIER + 1]
            tally.priority[row] = mass[FRONTIER] + mass[FRONTIER + 1]
        if length < index.scales.steps:
            _advance(index, limit, length + 1, tally)


@subroutine
def _advance(index: Index, limit: int, length: int, tally: Tally) -> None:
    beam, carried = tally.best[: select_best(tally, index.scales.beam)], tally.carried
    for i in range(len(beam)):
        mass = tally.mass[beam[i]]
        carried[i, 0], carried[i, 1] = mass[FRONTIER], mass[FRONTIER + 1]
    for row in range(1, tally.size[0]):
        tally.mass[row, FRONTIER] = tally.mass[row, FRONTIER + 1] = 0
    for i in range(len(beam)):
        node = tally.nodes[beam[i]]
        _step(index, node, limit, index.scales.fan, carried[i, 0], carried[i, 1], length, tally)


@subroutine
def _step(
    index: Index, node: int, limit: int, fan: int,
    slow: float, fresh: float, length: int, tally: Tally,
) -> None:  # fmt: skip
    """Passes a node's mass on to its latest `fan` partners of each direction."""
    sent = arcs_before(index.by_src, node, limit)
    received = arcs_before(index.by_dst, node if index.arcs_per_event == 1 else -1, limit)
    last = max(sent[-1] if len(sent) else -1, received[-1] if len(received) else -1)
    if last < 0:
        return
    now, slow_degree, fresh_degree = index.time[last], 0.0, 0.0
    for lines, arcs in ((index.by_src, sent), (index.by_dst, received)):
        if len(arcs):
            slow_count, fresh_count = _counts(index, lines.sums[arcs[-1]], arcs[-1], now)
            slow_degree, fresh_degree = slow_degree + slow_count, fresh_degree + fresh_count
    slow, fresh = slow / slow_degree, fresh / fresh_degree
    for arcs, ends, rank_channel in (
        (sent, index.dst, SENT_RANK),
        (received, index.src, RECEIVED_RANK),
    ):
        partners = 0
        for at in range(len(arcs) - 1, max(len(arcs) - fan * _ARCS_PER_PARTNER, 0) - 1, -1):
            arc = arcs[at]
            if index.by_pair.following[arc] < limit:
                continue  # A later arc of this pair has spoken for it.
            partners += 1
            slow_count, fresh_count = _counts(index, index.by_pair.sums[arc], arc, now)
            mass = reach(tally, ends[arc])
            mass[FRONTIER] += slow * slow_count
            mass[FRONTIER + 1] += fresh * fresh_count
            if length == 1:
                mass[rank_channel] = 1 / partners
            elif length == 2:
                mass[SHARED] += 1 / _OWN_PARTNERS
            if partners == fan:
                break


@subroutine
def _counts(index: Index, sums: Ints, arc: int, now: int) -> tuple[float, float]:
    """The slow and the fresh count that `sums` held at `arc`, decayed until `now`."""
    factor = math.exp((index.time[arc] - now) * slowest_rate(index.scales))
    return sums[0] * factor, sums[_FRESH_SCALE] * max(factor, 0.5) ** _FRESH_SPEED
