"""Item frequencies in a source's latest baskets. A basket is its events at one time, as a mail is.

Age is counted in baskets here, so a source that links once a year keeps its frequencies.
"""

from linkcast.arrays import Ints
from linkcast.history.compiled import subroutine
from linkcast.history.features.tally import BASKET_CHANNELS, Tally, channel, reach
from linkcast.history.index import Index
from linkcast.history.timelines import arcs_before

RECENT_FREQUENCY, FREQUENCY, FREQUENCY_SHARE, BASKET_RANK, CO_RECIPIENT = map(
    channel, BASKET_CHANNELS
)
RECENT_MEMORY, MEMORY = 0.7, 0.96
"""How much a basket counts beside the one after it."""
BASKETS = 64

_OWN_ARCS = 400
_RECEIVED_ARCS, _RECEIPTS = 40, 6
_FELLOWS = 20


@subroutine
def tally_baskets(index: Index, src: int, limit: int, tally: Tally) -> None:
    """Tallies the decayed share of the source's baskets that each destination was part of."""
    own = arcs_before(index.by_src, src, limit)[-_OWN_ARCS:]
    baskets, total = 0, 0.0
    recent, slow = (1 - RECENT_MEMORY) / RECENT_MEMORY, (1 - MEMORY) / MEMORY
    for at in range(len(own) - 1, -1, -1):
        arc = own[at]
        if at == len(own) - 1 or index.time[arc] != index.time[own[at + 1]]:
            if baskets == BASKETS:
                break
            baskets, recent, slow = baskets + 1, recent * RECENT_MEMORY, slow * MEMORY
        if not _is_repeated(index, arc, limit):
            mass = reach(tally, index.dst[arc])
            mass[RECENT_FREQUENCY] += recent
            mass[FREQUENCY] += slow
            mass[BASKET_RANK] = max(mass[BASKET_RANK], 1 / baskets)
            total += slow
    if total:
        for row in range(1, tally.size[0]):
            tally.mass[row, FREQUENCY_SHARE] = tally.mass[row, FREQUENCY] / total


@subroutine
def tally_co_recipients(index: Index, src: int, limit: int, tally: Tally) -> None:
    """Tallies who else received what the source last received: those of a reply to all."""
    received = arcs_before(index.by_dst, src, limit)[-_RECEIVED_ARCS:]
    receipts = 0
    for at in range(len(received) - 1, -1, -1):
        arc = received[at]
        if _is_repeated(index, arc, limit):
            continue
        receipts += 1
        nearby = min(arc + _FELLOWS, limit)
        for fellow in arcs_before(index.by_src, index.src[arc], nearby)[-2 * _FELLOWS :]:
            if index.time[fellow] == index.time[arc] and not _is_repeated(index, fellow, limit):
                reach(tally, index.dst[fellow])[CO_RECIPIENT] += 0.5**receipts
        if receipts == _RECEIPTS:
            break


@subroutine
def _is_repeated(index: Index, arc: int, limit: int) -> bool:
    """Whether a later arc has the same ends and the same time."""
    later = index.by_pair.following[arc]
    return later < limit and index.time[later] == index.time[arc]


@subroutine
def basket_start(index: Index, arcs: Ints, at: int) -> int:
    """The position in a source's `arcs` at which the basket of `arcs[at]` starts."""
    time, step = index.time[arcs[at]], 1
    while step:  # A galloping search: most baskets are one event, and a few are thousands.
        if at >= step and index.time[arcs[at - step]] == time:
            at, step = at - step, 2 * step
        else:
            step //= 2
    return at


@subroutine
def basket_stop(index: Index, arcs: Ints, at: int) -> int:
    return len(arcs) - basket_start(index, arcs[::-1], len(arcs) - 1 - at)


@subroutine
def evenly_spaced(start: int, stop: int, i: int, taken: int, salt: int) -> int:
    """The `i`th of `taken` evenly spaced positions. `salt` keeps ids' order from mattering."""
    count = stop - start
    return start + i if taken == count else start + (i * count + salt % count) // taken
