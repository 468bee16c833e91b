"""Append-only adjacency lists of arcs, one list for each node or pair, with running sums.

An arc is an event in one direction. Arcs are numbered in order of time, so "strictly before t"
is "number below a limit", and any past state of a list is one binary search away. For the same
reason a reader never sees what another thread appends meanwhile.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from linkcast.arrays import Appendable, Floats, Ints, State, first_rows, require
from linkcast.history.compiled import copied, grown, kernel, release_fence, subroutine, view_kernel

SCALES = 6
"""Counts are kept at this many decay rates, each six times as fast as the one before."""

NO_ARC = np.iinfo(np.int32).max
_START_SHIFT, _COUNT_MASK = 31, 2**31 - 1
_NEGLIGIBLE = 1e-6
_BY_ARC = ("pool", "following", "sums")


class Timelines(NamedTuple):
    spans: Ints
    """`[lists]`: each list's start in `pool` and its length, packed to change as one."""
    rooms: Ints
    """`[lists]`: the length at which each list must move."""
    pool: Ints
    used: int
    """How much of `pool` is handed out."""
    following: Ints
    """`[arcs]`: the next arc of the same list, or `NO_ARC`. Compare it with a limit."""
    sums: Floats
    """`[arcs, SCALES + marks]`: the list's decayed counts and summed marks just after each arc."""

    @classmethod
    def empty(cls, marks: int) -> Self:
        none, sums = np.zeros(0, np.int32), np.zeros((0, SCALES + marks), np.float32)
        return cls(np.zeros(0, np.int64), none, none, 0, none, sums)

    def appended(self, owners: Ints, first: int) -> tuple[Self, Ints]:
        """With the arcs from number `first` on added to the lists `owners`. Shares memory.

        Also returns each arc's predecessor in its list, or -1, which `accumulate` needs next.
        """
        lists, arcs = int(owners.max(initial=-1)) + 1, first + len(owners)
        spans, rooms = grown(self.spans, lists), grown(self.rooms, lists)
        touched, added = np.unique(owners, return_counts=True)
        held = spans[touched] & _COUNT_MASK
        outgrown = held + added > rooms[touched]
        moved = touched[outgrown]
        rooms[moved] = (2 * held + added)[outgrown]
        used = self.used + int(rooms[moved].sum())
        pool = grown(self.pool, used)
        if pool is not self.pool:
            spans = spans.copy()  # Readers of the old pool need spans that point into it.
        lines = type(self)(
            spans, rooms, pool, used, grown(self.following, arcs), grown(self.sums, arcs)
        )
        previous = np.empty(len(owners), np.int32)
        _relocate(lines, moved, self.used)
        _link(lines, owners, first, previous)
        return lines, previous

    def prefix(self, limit: int) -> Self:
        """A copy with only the arcs below `limit`."""
        return self._packed(limit)._replace(sums=copied(self.sums, limit))

    def owners(self, limit: int) -> Ints:
        """The lists that hold an arc below `limit`, by their latest one, newest first."""
        latest = np.empty(len(self.spans), np.int32)
        _find_latest(self, limit, latest)
        owners = np.flatnonzero(latest >= 0)
        return owners[np.argsort(-latest[owners])]

    def first_arcs(self) -> Ints:
        """`[lists]`: `NO_ARC` for an empty one."""
        starts = np.minimum(self.spans >> _START_SHIFT, self.used - 1)
        return np.where(self.spans & _COUNT_MASK, self.pool[starts], NO_ARC)

    def to_state(self, limit: int) -> State:
        """The lists end to end, with only the arcs below `limit`."""
        packed = self._packed(limit)
        lists = np.flatnonzero(packed.rooms).max(initial=-1) + 1
        arrays = {name: getattr(packed, name)[:limit] for name in _BY_ARC}
        arrays |= {"spans": packed.spans[:lists], "rooms": packed.rooms[:lists]}
        return {name: Appendable(array) for name, array in arrays.items()}

    def restored(self, state: State, arcs: int, counts: Ints | None = None) -> Self:
        """Timelines like these, on the state's own memory. `counts` are their lengths, if known.

        Kernels don't check bounds, so whatever they use as a position is checked here.
        """
        lines = type(self)(**state, used=arcs)
        spans = first_rows(lines.spans, len(lines.rooms), self.spans)
        rooms = first_rows(lines.rooms, len(lines.spans), self.rooms)
        pool, following, _ = (first_rows(state[x], arcs, getattr(self, x)) for x in _BY_ARC)
        stops = rooms.cumsum(dtype=np.int64)
        require(rooms.min() >= 0 and stops[-1] == arcs, "lists")
        require(counts is None or np.array_equal(rooms[: len(counts)], counts), "lists")
        is_spare = (spans == 0) & (rooms == 0)
        require((is_spare | (spans == (stops - rooms) << _START_SHIFT | rooms)).all(), "lists")
        ascends = np.append(pool[:-1] < pool[1:], True)
        ascends[stops - 1] = True
        require(ascends.all() and pool.min() >= 0 and pool.max() < arcs, "arcs")
        require((following > np.arange(arcs, dtype=np.int32)).all(), "arcs")
        return lines

    def _packed(self, limit: int) -> Self:
        """As `prefix`, but with the same `sums`."""
        following = copied(self.following, limit)
        following[following >= limit] = NO_ARC
        spans, rooms = np.zeros_like(self.spans), np.zeros(len(self.spans), np.int32)
        lines = type(self)(spans, rooms, np.zeros(2 * limit, np.int32), limit, following, self.sums)
        _pack(self, limit, lines)
        return lines


@subroutine
def _publish(lines: Timelines, owner: int, start: int, count: int) -> None:
    """Shows readers a list's entries, which must be written already."""
    release_fence()
    lines.spans[owner] = (start << _START_SHIFT) | count


@subroutine
def _span(lines: Timelines, owner: int) -> tuple[int, int]:
    span = lines.spans[owner]
    return span >> _START_SHIFT, span & _COUNT_MASK


@kernel
def _relocate(lines: Timelines, owners: Ints, free: int) -> None:
    for owner in owners:
        start, count = _span(lines, owner)
        for offset in range(count):
            lines.pool[free + offset] = lines.pool[start + offset]
        _publish(lines, owner, free, count)
        free += lines.rooms[owner]


@kernel
def _link(lines: Timelines, owners: Ints, first: int, previous: Ints) -> None:
    for i in range(len(owners)):
        arc, (start, count) = first + i, _span(lines, owners[i])
        previous[i] = lines.pool[start + count - 1] if count else -1
        if count:
            lines.following[previous[i]] = arc
        lines.pool[start + count], lines.following[arc] = arc, NO_ARC
        _publish(lines, owners[i], start, count + 1)


@kernel
def _pack(lines: Timelines, limit: int, packed: Timelines) -> None:
    free = 0
    for owner in range(len(lines.spans)):
        arcs = arcs_before(lines, owner, limit)
        for offset in range(len(arcs)):
            packed.pool[free + offset] = arcs[offset]
        _publish(packed, owner, free, len(arcs))
        packed.rooms[owner] = len(arcs)
        free += len(arcs)


@kernel
def _find_latest(lines: Timelines, limit: int, latest: Ints) -> None:
    for owner in range(len(latest)):
        arcs = arcs_before(lines, owner, limit)
        latest[owner] = arcs[-1] if len(arcs) else -1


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


@subroutine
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


@subroutine
def _extent_before(lines: Timelines, owner: int, limit: int) -> tuple[int, int]:
    if not 0 <= owner < len(lines.spans):
        return 0, 0
    start, count = _span(lines, owner)
    low, high = start, start + count
    if high > low and lines.pool[high - 1] < limit:
        low = high
    while low < high:
        middle = (low + high) >> 1
        if lines.pool[middle] < limit:
            low = middle + 1
        else:
            high = middle
    return int(start), int(low)
