"""Each asked event's candidates: its own destination, then the negatives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from linkcast.arrays import Bools, Ints
from linkcast.data import Events
from linkcast.evaluation.links import LinkSet, directed_links
from linkcast.forecasting.labels import pair_keys
from linkcast.metrics import historical_negatives, random_negatives

Negatives = Literal["all", "random", "historical"]


@dataclass(frozen=True)
class Candidates:
    """The candidates for each event of `asked`, which is the tail of `events`.

    Negatives come from `pool`: all of it, or `count` draws for each event.
    """

    events: Events
    asked: Events
    pool: Ints
    negatives: Negatives
    count: int

    def matrix(self, rows: Ints) -> Ints:
        """These events' candidates, `[rows, 1 + negatives]`, with the true destination first."""
        return np.column_stack([self.asked.dst[rows], self._negatives(rows)])

    def is_true(self, rows: Ints, nodes: Ints) -> Bools:
        """Whether the row's source links with the node at the row's time. They broadcast."""
        moments, links = self._simultaneous
        return links.holds(moments[rows], nodes)

    def _negatives(self, rows: Ints) -> Ints:
        if self.negatives == "all":
            return np.broadcast_to(self.pool, (len(rows), len(self.pool)))

        def is_true(positions: Ints, nodes: Ints) -> Bools:
            return self.is_true(rows[positions], nodes)

        drawn = random_negatives(rows, self.pool, self.count, is_true)
        if self.negatives == "random":
            return drawn
        return historical_negatives(rows, *self._earlier_destinations(rows), drawn, is_true)

    @cached_property
    def _simultaneous(self) -> tuple[Ints, LinkSet]:
        """A number for each row's (source, time), and the destinations of each such number."""
        src, dst, time = directed_links(self.asked)
        moments = np.unique(pair_keys(src, self._position(time)), return_inverse=True)[1]
        return moments, LinkSet(moments, dst)

    def _earlier_destinations(self, rows: Ints) -> tuple[Ints, Ints, Ints]:
        keys, past = self._first_links
        src, now = self.asked.src[rows], self._position(self.asked.time[rows])
        start, stop = (np.searchsorted(keys, pair_keys(src, end)) for end in (0 * now, now))
        return past, start, stop

    @cached_property
    def _first_links(self) -> tuple[Ints, Ints]:
        """Each distinct pair's (source, first time) key and its destination, sorted by the key."""
        src, dst, time = directed_links(self.events)
        keys = pair_keys(src, self._position(time))
        order = np.argsort(keys, kind="stable")
        firsts = np.unique(pair_keys(src, dst)[order], return_index=True)[1]
        kept = order[np.sort(firsts)]
        return keys[kept], dst[kept]

    def _position(self, times: Ints) -> Ints:
        """How many events precede each time: an order-keeping stand-in that fits in 32 bits."""
        return np.searchsorted(self.events.time, times)
