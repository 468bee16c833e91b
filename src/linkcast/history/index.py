"""The past as arcs, listed by source, by destination and by pair: what the kernels read."""

from typing import NamedTuple, Self

import numpy as np

from linkcast.arrays import Floats, Ints, State
from linkcast.data import Events
from linkcast.history.compiled import as_longs, as_nodes, copied, grown, kernel, view_kernel
from linkcast.history.pairs import PairTable, find_pair
from linkcast.history.scales import Scales
from linkcast.history.timelines import SCALES, Timelines, accumulate, arcs_before

# The marks that a timeline sums, as columns of `Timelines.sums`. Day and week are points on a
# circle, so each takes two.
NOVEL, WEIGHT, DAY, WEEK = SCALES, SCALES + 1, SCALES + 2, SCALES + 4

BURSTS, ECHO = (1 / 72, 1 / 432), 0.05
"""Ten links in an hour say less about next month than ten in ten days. So at the slow scales, an
arc that follows its pair's last within about this share of the span counts as little as `ECHO`."""

_TIMELINES = ("by_src", "by_dst", "by_pair")


class Index(NamedTuple):
    """An undirected event is two arcs, one each way. Arrays have spare room past `size`."""

    size: int
    arcs_per_event: int
    scales: Scales
    src: Ints
    dst: Ints
    time: Ints
    pairs: PairTable
    by_src: Timelines
    by_dst: Timelines
    by_pair: Timelines

    @classmethod
    def empty(cls, scales: Scales, symmetric: bool) -> Self:
        marks = 6 if scales.day else 2
        nodes = np.zeros(0, np.int32)
        return cls(
            0,
            2 if symmetric else 1,
            scales,
            nodes,
            nodes,
            np.zeros(0, np.int64),
            PairTable.empty(),
            *(Timelines.empty(marks) for _ in range(3)),
        )

    def appended(self, events: Events) -> Self:
        """With `events` after the last one. Shares memory, so only once for each index."""
        src, dst, time = self._arcs(events)
        size, (pairs, numbers) = self.size + len(src), self.pairs.numbered(src, dst)
        index = self._replace(
            size=size,
            src=grown(self.src, size),
            dst=grown(self.dst, size),
            time=grown(self.time, size),
            pairs=pairs,
        )
        new = slice(self.size, size)
        index.src[new], index.dst[new], index.time[new] = src, dst, time
        by_pair = self.by_pair.appended(numbers, self.size)
        lists = self.by_src.appended(src, self.size), self.by_dst.appended(dst, self.size), by_pair
        marks, rate = index._marks(events, by_pair[1]), slowest_rate(self.scales)
        for lines, previous in lists:
            accumulate(lines.sums, previous, self.size, index.time, marks, rate)
        return index._replace(by_src=lists[0][0], by_dst=lists[1][0], by_pair=lists[2][0])

    def prefix(self, events: int) -> Self:
        """A copy with only the first `events` events."""
        size = events * self.arcs_per_event
        return self._replace(
            size=size,
            src=copied(self.src, size),
            dst=copied(self.dst, size),
            time=copied(self.time, size),
            pairs=self.pairs.copy(),
            by_src=self.by_src.prefix(size),
            by_dst=self.by_dst.prefix(size),
            by_pair=self.by_pair.prefix(size),
        )

    def latest_arcs(self, events: int, most: int | None = None) -> Ints:
        """An arc for each distinct pair among the first `events` events, or their latest `most`."""
        first = 0 if most is None else max(events - most, 0) * self.arcs_per_event
        limit = events * self.arcs_per_event
        return first + np.flatnonzero(self.by_pair.following[first:limit] >= limit)

    def transposed(self) -> Self:
        """With every arc reversed, for look-ups by node. `pair_arcs` still takes the true order."""
        return self._replace(src=self.dst, dst=self.src, by_src=self.by_dst, by_dst=self.by_src)

    def limits(self, times: Ints) -> Ints:
        """How many arcs come strictly before each time."""
        return as_longs(np.searchsorted(self.time[: self.size], times))

    def to_state(self) -> State:
        """All but the arcs themselves, which are the events."""
        lists = {name: getattr(self, name).to_state(self.size) for name in _TIMELINES}
        return lists | {"pairs": self.pairs.copy()._asdict()}

    def restored(self, state: State, events: Events) -> Self:
        """This empty index with `events`, whose saved index is `state`."""
        src, dst, time = self._arcs(events)
        counts = np.bincount(src), np.bincount(dst), None
        lists = (
            getattr(self, name).restored(state[name], len(src), lengths)
            for name, lengths in zip(_TIMELINES, counts, strict=True)
        )
        pairs = PairTable.from_state(state["pairs"])
        return type(self)(len(src), self.arcs_per_event, self.scales, src, dst, time, pairs, *lists)

    def _arcs(self, events: Events) -> tuple[Ints, Ints, Ints]:
        src, dst, time = events.src, events.dst, events.time
        if self.arcs_per_event == 2:
            src, dst = np.column_stack([src, dst]).ravel(), np.column_stack([dst, src]).ravel()
            time = time.repeat(2)
        return as_nodes(src), as_nodes(dst), as_longs(time)

    def _marks(self, events: Events, previous: Ints) -> Floats:
        """What the latest arcs add to their lists' sums, given their pairs' previous arcs."""
        time = self.time[self.size - len(previous) : self.size]
        marks = np.ones((len(previous), self.by_src.sums.shape[1]), np.float32)
        pause = np.where(previous >= 0, (time - self.time[previous]) / self.scales.span, 1)
        for scale, length in enumerate(BURSTS):
            marks[:, scale] -= (1 - ECHO) * np.exp(-pause / length)
        marks[:, NOVEL] = previous < 0
        weight = events.features[:, :1].sum(axis=1)
        marks[:, WEIGHT] = np.arcsinh(weight).repeat(self.arcs_per_event)
        if self.scales.day:
            for column, days in ((DAY, 1), (WEEK, 7)):
                angle = 2 * np.pi * (time / (days * self.scales.day) % 1)
                marks[:, column], marks[:, column + 1] = np.cos(angle), np.sin(angle)
        return marks


@kernel
def slowest_rate(scales: Scales) -> float:
    """The slowest decay, per tick."""
    return 2 / scales.span


@view_kernel
def pair_arcs(index: Index, src: int, dst: int, limit: int) -> Ints:
    return arcs_before(index.by_pair, find_pair(index.pairs, src, dst), limit)
