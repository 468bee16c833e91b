"""Appendable lists of arcs, one list for each node or pair, with running sums.

An arc is an event in one direction. Arcs are numbered in order of time, so "strictly before t"
is "number below a limit", and any past state of a list is one binary search away.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import grown, kernel, view_kernel

SCALES = 6
"""Counts are kept at this many decay rates, each six times as fast as the one before."""

NO_ARC = np.iinfo(np.int32).max
_START, _COUNT, _ROOM = range(3)
_NEGLIGIBLE = 1e-6


class Timelines(NamedTuple):
    spans: Ints
    """`[lists, 3]`: where each list starts in `pool`, its length, and its room."""
    pool: Ints
    used: Ints
    """`[1]`: how much of `pool` is handed out."""
    following: Ints
    """`[arcs]`: the next arc of the same list, or `NO_ARC`."""
    sums: Floats
    """`[arcs, SCALES + marks]`: the list's decayed counts and summed marks just after each arc."""

    @classmethod
    def empty(cls, marks: int) -> Self:
        return cls(
            spans=np.zeros((0, 3), np.int32),
            pool=np.zeros(0, np.int32),
            used=np.zeros(1, np.int64),
            following=np.zeros(0, np.int32),
            sums=np.zeros((0, SCALES + marks), np.float32),
        )

    def appended(self, owners: Ints, first: int) -> tuple[Self, Ints]:
        """With the arcs from number `first` on added to the lists `owners`. Shares memory.

        Also returns each arc's predecessor in its list, or -1, which `accumulate` needs next.
        """
        spans = grown(self.spans, int(owners.max(initial=-1)) + 1)
        touched, added = np.unique(owners, return_counts=True)
        held = spans[touched, _COUNT]
        outgrown = held + added > spans[touched, _ROOM]
        rooms = (2 * held + added)[outgrown]
        arcs, previous = first + len(owners), np.empty(len(owners), np.int32)
        lines = self._replace(
            spans=spans,
            pool=grown(self.pool, int(self.used[0] + rooms.sum())),
            following=grown(self.following, arcs),
            sums=grown(self.sums, arcs),
        )
        _relocate(lines, touched[outgrown], rooms)
        _link(lines, owners, first, previous)
        return lines, previous

    def owners(self) -> Ints:
        """The lists that hold an arc, by their latest one, newest first."""
        owners = np.flatnonzero(self.spans[:, _COUNT])
        start, count, _ = self.spans[owners].T
        return owners[np.argsort(-self.pool[start + count - 1])]

    def drop_last(self, owners: Ints) -> None:
        """Takes back the newest arc of a list, once for each time that `owners` names it."""
        np.subtract.at(self.spans[:, _COUNT], owners, 1)
        start, count, _ = self.spans[owners].T
        self.following[self.pool[(start + count - 1)[count > 0]]] = NO_ARC


@kernel
def _relocate(lines: Timelines, owners: Ints, rooms: Ints) -> None:
    for i in range(len(owners)):
        span, start = lines.spans[owners[i]], lines.used[0]
        for offset in range(span[_COUNT]):
            lines.pool[start + offset] = lines.pool[span[_START] + offset]
        span[_START], span[_ROOM] = start, rooms[i]
        lines.used[0] += rooms[i]


@kernel
def _link(lines: Timelines, owners: Ints, first: int, previous: Ints) -> None:
    for i in range(len(owners)):
        arc, span = first + i, lines.spans[owners[i]]
        end = span[_START] + span[_COUNT]
        previous[i] = lines.pool[end - 1] if span[_COUNT] else -1
        if span[_COUNT]:
            lines.following[previous[i]] = arc
        lines.pool[end], lines.following[arc] = arc, NO_ARC
        span[_COUNT] += 1


@kernel
def accumulate(
    sums: Floats, previous: Ints, first: int, time: Ints, marks: Floats, rate: float
) -> None:
    """Fills the sums of the arcs from `first` on, each of which adds its row of `marks`."""
    for i in range(len(previous)):
        row, before = sums[first + i], previous[i]
        row[:] = 0
        if before >= 0:
            decay(sums[before], (time[first + i] - time[before]) * rate, row)
            for column in range(SCALES, len(row)):
                row[column] = sums[before, column]
        for column in range(len(row)):
            row[column] += marks[i, column]


@kernel
def decay(counts: Floats, age: float, out: Floats) -> None:
    """The first `SCALES` counts after `age`, which is in units of the slowest scale."""
    factor = math.exp(-age)
    for scale in range(SCALES):
        out[scale] = counts[scale] * factor
        factor = (factor * factor * factor) ** 2 if factor > _NEGLIGIBLE else 0.0


@view_kernel
def arcs_before(lines: Timelines, owner: int, limit: int) -> Ints:
    """The list's arcs with numbers below `limit`, oldest first. An unknown owner has none."""
    start, stop = _extent_before(lines, owner, limit)
    return lines.pool[start:stop]


@kernel
def _extent_before(lines: Timelines, owner: int, limit: int) -> tuple[int, int]:
    if not 0 <= owner < len(lines.spans):
        return 0, 0
    start = np.int64(lines.spans[owner, _START])
    low, high = start, start + lines.spans[owner, _COUNT]
    if high > low and lines.pool[high - 1] < limit:
        low = high
    while low < high:
        middle = (low + high) >> 1
        if lines.pool[middle] < limit:
            low = middle + 1
        else:
            high = middle
    return int(start), int(low)
