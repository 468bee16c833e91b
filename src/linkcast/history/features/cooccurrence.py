"""Item-to-item co-occurrence and transitions, summed over a source's latest destinations.

For each of those, the latest visits by anyone are looked up, with what the visitor linked with in
the same basket, in the next one, soon after and shortly before. Order counts only between baskets.
Visits and steps are capped, so a hub costs no more than any other node.
"""

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import subroutine
from linkcast.history.features.baskets import basket_start, basket_stop, evenly_spaced
from linkcast.history.features.tally import Tally, channel, reach, select_best
from linkcast.history.index import Index
from linkcast.history.timelines import arcs_before

TOGETHER, FOLLOWS, LATER, EARLIER, COOCCURRENCES, TWO_HOPS = map(
    channel,
    ("together_last", "follows_last", "later_last", "earlier_last", "cooccurrences", "two_hops"),
)
FAST, SLOW = 0.6, 0.95
"""How much a basket of the source counts beside the one after it."""
PROFILE_SIZE = 20
"""How many of its latest events stand for a source."""

_MOST_VISITS, _FEWEST_VISITS = 192, 16
_STEPS = 8
_HOP_NODES, _HOP_VISITS = 12, 24


@subroutine
def tally_cooccurrence(index: Index, src: int, limit: int, profile: Floats, tally: Tally) -> None:
    """`profile` is working space for `fill_profile`."""
    own = arcs_before(index.by_src, src, limit)
    for place in range(fill_profile(index, own, profile)):
        weights = profile[place]
        item = index.dst[own[len(own) - 1 - int(weights[3])]]
        visits = arcs_before(index.by_dst, item, limit)
        most = max(int(_MOST_VISITS * weights[1]), _FEWEST_VISITS)
        # As in a cosine, an item's counts are divided by the root of its popularity.
        scale = len(visits) ** 0.5 / min(len(visits), most) / 32
        for visit in visits[-most:]:
            if index.src[visit] != src:
                _around(index, visit, limit, weights, scale, tally)
    _second_hop(index, limit, tally)


@subroutine
def fill_profile(index: Index, own: Ints, profile: Floats) -> int:
    """Rows of the weights `last, fast, slow`, and the event's distance from the end of `own`.

    A basket's weight is shared among its events. One that doesn't fit is sampled evenly.
    """
    stop, size, age = len(own), 0, 0
    while stop and size < PROFILE_SIZE:
        start = basket_start(index, own, stop - 1)
        taken = min(stop - start, PROFILE_SIZE - size)
        for i in range(taken):
            row = profile[size + i]
            row[0], row[1], row[2] = (age == 0) / taken, FAST**age / taken, SLOW**age / taken**0.5
            row[3] = len(own) - 1 - evenly_spaced(start, stop, i, taken, own[start])
        stop, size, age = start, size + taken, age + 1
    return size


@subroutine
def _around(
    index: Index, visit: int, limit: int, weights: Floats, scale: float, tally: Tally
) -> None:
    arcs = arcs_before(index.by_src, index.src[visit], limit)
    at = len(arcs_before(index.by_src, index.src[visit], visit))
    start, stop = basket_start(index, arcs, at), basket_stop(index, arcs, at)
    if stop - start > 1:
        _spread(index, arcs, start, stop, visit, weights, scale, TOGETHER, tally)
    if stop < len(arcs):
        following = basket_stop(index, arcs, stop)
        later = basket_stop(index, arcs, min(stop + _STEPS, len(arcs)) - 1)
        _spread(index, arcs, stop, following, visit, weights, scale, FOLLOWS, tally)
        _spread(index, arcs, following, later, visit, weights, scale, LATER, tally)
    if start:
        earlier = basket_start(index, arcs, max(start - _STEPS, 0))
        _spread(index, arcs, earlier, start, visit, weights, scale, EARLIER, tally)


@subroutine
def _spread(
    index: Index, arcs: Ints, start: int, stop: int, visit: int,
    weights: Floats, scale: float, column: int, tally: Tally,
) -> None:  # fmt: skip
    taken = min(stop - start, _STEPS)
    last, fast, slow = scale * weights[0], scale * weights[1], scale * weights[2]
    for i in range(taken):
        arc = arcs[evenly_spaced(start, stop, i, taken, visit)]
        if arc != visit:
            mass = reach(tally, index.dst[arc])
            mass[column] += last
            mass[column + 1] += fast
            mass[column + 2] += slow
            mass[COOCCURRENCES] += 1e-3


@subroutine
def _second_hop(index: Index, limit: int, tally: Tally) -> None:
    """What came next after the items that are likeliest to come next."""
    for row in range(1, tally.size[0]):
        mass = tally.mass[row]
        near = mass[TOGETHER + 1] + mass[LATER + 1] + mass[EARLIER + 1]
        tally.priority[row] = mass[FOLLOWS + 1] + near / 2
    for row in tally.best[: select_best(tally, _HOP_NODES)]:
        visits = arcs_before(index.by_dst, tally.nodes[row], limit)[-_HOP_VISITS:]
        for visit in visits:
            arcs = arcs_before(index.by_src, index.src[visit], limit)
            stop = basket_stop(index, arcs, len(arcs_before(index.by_src, index.src[visit], visit)))
            end = basket_stop(index, arcs, min(stop + 2, len(arcs) - 1))
            taken = min(end - stop, 3)
            for i in range(taken):
                item = index.dst[arcs[evenly_spaced(stop, end, i, taken, visit)]]
                reach(tally, item)[TWO_HOPS] += tally.priority[row] / (len(visits) + 4)
