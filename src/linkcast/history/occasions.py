"""What a source's latest occasions held. An occasion is its events at one time: a basket, a mail.

Age is counted in occasions here, so a source that links once a year keeps its habits.
"""

from linkcast.history.compiled import kernel
from linkcast.history.index import Index
from linkcast.history.tally import (
    CO_RECIPIENT,
    HABIT,
    HABIT_SHARE,
    OCCASION_RANK,
    RECENT_HABIT,
    Tally,
    reach,
)
from linkcast.history.timelines import arcs_before

RECENT_MEMORY, MEMORY = 0.7, 0.96
"""How much an occasion counts beside the one after it."""
OCCASIONS = 64

_OWN_ARCS = 400
_RECEIVED_ARCS, _RECEIPTS = 40, 6
_FELLOWS = 20


@kernel
def recall_occasions(index: Index, src: int, limit: int, tally: Tally) -> None:
    """Tallies the decayed share of the source's occasions that each destination was part of."""
    own = arcs_before(index.by_src, src, limit)[-_OWN_ARCS:]
    occasions, total = 0, 0.0
    recent, slow = (1 - RECENT_MEMORY) / RECENT_MEMORY, (1 - MEMORY) / MEMORY
    for at in range(len(own) - 1, -1, -1):
        arc = own[at]
        if at == len(own) - 1 or index.time[arc] != index.time[own[at + 1]]:
            if occasions == OCCASIONS:
                break
            occasions, recent, slow = occasions + 1, recent * RECENT_MEMORY, slow * MEMORY
        if not _is_repeated(index, arc, limit):
            mass = reach(tally, index.dst[arc])
            mass[RECENT_HABIT] += recent
            mass[HABIT] += slow
            mass[OCCASION_RANK] = max(mass[OCCASION_RANK], 1 / occasions)
            total += slow
    if total:
        for row in range(1, tally.size[0]):
            tally.mass[row, HABIT_SHARE] = tally.mass[row, HABIT] / total


@kernel
def recall_co_recipients(index: Index, src: int, limit: int, tally: Tally) -> None:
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


@kernel
def _is_repeated(index: Index, arc: int, limit: int) -> bool:
    """Whether a later arc has the same ends and the same time."""
    later = index.by_pair.following[arc]
    return later < limit and index.time[later] == index.time[arc]
