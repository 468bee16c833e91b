"""Markov transitions from event to event: where sources went after this one's last destinations."""

from linkcast.arrays import Ints
from linkcast.history.compiled import subroutine
from linkcast.history.features.tally import TRANSITION_CHANNELS, Tally, channel, reach
from linkcast.history.index import Index
from linkcast.history.timelines import arcs_before

NEXT, NEXT_AFTER_TWO, NEXT_AFTER_PAUSE, OWN_NEXT, SOON_AFTER = map(channel, TRANSITION_CHANNELS)
_VISITS = 256
_EARLIER_STOPS = 4
_LOOK_AHEAD = 4
_SMOOTHING = 1.0


@subroutine
def follow_transitions(index: Index, src: int, time: int, limit: int, tally: Tally) -> None:
    """Tallies the shares of what followed, among the latest visits to those destinations."""
    own = arcs_before(index.by_src, src, limit)
    if not len(own):
        return
    _after_last(index, own, time, limit, tally)
    _after_last_two(index, own, limit, tally)
    for back in range(min(_EARLIER_STOPS, len(own))):
        _soon_after(index, index.dst[own[-1 - back]], limit, 0.5 ** (back + 1), tally)
    for column in (NEXT, NEXT_AFTER_TWO, NEXT_AFTER_PAUSE, OWN_NEXT):
        total = _SMOOTHING
        for row in range(1, tally.size[0]):
            total += tally.mass[row, column]
        for row in range(1, tally.size[0]):
            tally.mass[row, column] /= total


@subroutine
def _after_last(index: Index, own: Ints, time: int, limit: int, tally: Tally) -> None:
    last = own[-1]
    pause = float(time - index.time[last])
    for visit in arcs_before(index.by_dst, index.dst[last], limit)[-_VISITS:]:
        after = index.by_src.following[visit]
        if after < limit:
            gap = float(index.time[after] - index.time[visit])
            mass = reach(tally, index.dst[after])
            mass[NEXT] += 1
            mass[NEXT_AFTER_PAUSE] += (min(gap, pause) / max(gap, pause)) ** 2
    for visit in own[-_VISITS:-1]:
        if index.dst[visit] == index.dst[last]:
            reach(tally, index.dst[index.by_src.following[visit]])[OWN_NEXT] += 1


@subroutine
def _after_last_two(index: Index, own: Ints, limit: int, tally: Tally) -> None:
    if len(own) < 2:
        return
    following = index.by_src.following
    for visit in arcs_before(index.by_dst, index.dst[own[-2]], limit)[-2 * _VISITS :]:
        second = following[visit]
        if second < limit and index.dst[second] == index.dst[own[-1]] and following[second] < limit:
            reach(tally, index.dst[following[second]])[NEXT_AFTER_TWO] += 1


@subroutine
def _soon_after(index: Index, stop: int, limit: int, weight: float, tally: Tally) -> None:
    visits = arcs_before(index.by_dst, stop, limit)[-_VISITS // 4 :]
    for visit in visits:
        after = visit
        for _ in range(_LOOK_AHEAD):
            after = index.by_src.following[after]
            if after >= limit:
                break
            reach(tally, index.dst[after])[SOON_AFTER] += weight / (len(visits) * _LOOK_AHEAD)
