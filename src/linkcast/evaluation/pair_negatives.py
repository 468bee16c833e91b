"""Poursafaei et al.'s negatives, as DyGLib draws them: one pair for each event, batch by batch."""

from typing import Literal

import numpy as np

from linkcast.arrays import Ints
from linkcast.data import Events
from linkcast.evaluation.links import distinct_nodes
from linkcast.history.hashing import hash_rows
from linkcast.metrics import hashed_integers

Strategy = Literal["random", "historical", "inductive"]

_SPARE_DRAWS = 8


class PairSampler:
    """A negative edge sampler over the pairs of `events`. Draws are hashed from ids and times.

    `inductive` takes only pairs that first link after the tick `observed_until`.
    """

    def __init__(self, events: Events, strategy: Strategy, observed_until: int) -> None:
        self._events, self._strategy = events, strategy
        self._sources = distinct_nodes(events, events.src)
        self._destinations = distinct_nodes(events, events.dst)
        self._keys, first = np.unique(self._key(events.src, events.dst), return_index=True)
        if strategy == "inductive":
            unseen = events.time[first] > observed_until
            self._keys, first = self._keys[unseen], first[unseen]
        self._pairs = events[first]

    def draw(self, batch: Events, rows: Ints) -> tuple[Ints, Ints]:
        """The sources and destinations of a negative for each event. `rows` numbers the events."""
        if self._strategy == "random":
            return batch.src, self._any(self._destinations, rows, 0)
        start, end = int(batch.time[0]), int(batch.time[-1])
        during = self._events.between(start - 1, end)
        linked = self._key(during.src, during.dst)
        idle = np.flatnonzero((self._pairs.time <= start) & ~np.isin(self._keys, linked))
        shuffle = hashed_integers(self._keys[idle], int(rows[0]), 2**62)
        chosen = self._pairs[idle[np.argsort(shuffle)[: len(batch)]]]
        src, dst = self._unlinked(rows[len(chosen) :], linked)
        return np.append(chosen.src, src), np.append(chosen.dst, dst)

    def _unlinked(self, rows: Ints, linked: Ints) -> tuple[Ints, Ints]:
        """Random pairs, for when too few have linked before: the first draw that isn't `linked`."""
        slots = 2 * np.arange(_SPARE_DRAWS)[:, None]
        src = self._any(self._sources, rows, slots + 1)
        dst = self._any(self._destinations, rows, slots + 2)
        true = np.isin(self._key(src.ravel(), dst.ravel()), linked).reshape(src.shape)
        first = true.argmin(0), np.arange(len(rows))
        return src[first], dst[first]

    def _key(self, src: Ints, dst: Ints) -> Ints:
        ends = self._events.vocabulary.hashes[np.stack([src, dst])]
        return hash_rows(*(np.sort(ends, 0) if self._events.schema.symmetric else ends))

    @staticmethod
    def _any(pool: Ints, rows: Ints, slots: Ints | int) -> Ints:
        return pool[hashed_integers(rows, slots, len(pool))]
