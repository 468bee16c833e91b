"""Sets of links as sorted integer keys, and orders and samples that no model can change."""

from typing import Self

import numpy as np

from linkcast.arrays import Bools, Ints
from linkcast.data import Events
from linkcast.forecasting.labels import pair_keys
from linkcast.metrics import hashed_integers

_SAMPLE_SLOT = 2**40  # Beyond the slots that negatives are drawn from.


class LinkSet:
    """Distinct pairs of non-negative 32-bit integers, in order of source and then destination."""

    def __init__(self, src: Ints, dst: Ints) -> None:
        self._keys = np.unique(pair_keys(src, dst))

    @classmethod
    def of(cls, events: Events) -> Self:
        src, dst, _ = directed_links(events)
        return cls(src, dst)

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def src(self) -> Ints:
        return self._keys >> 32

    @property
    def dst(self) -> Ints:
        return self._keys & 0xFFFFFFFF

    def holds(self, src: Ints, dst: Ints) -> Bools:
        keys = pair_keys(src, dst)
        if not len(self):
            return np.zeros(keys.shape, bool)
        return self._keys.take(np.searchsorted(self._keys, keys), mode="clip") == keys


def directed_links(events: Events) -> tuple[Ints, Ints, Ints]:
    """The events' `src, dst, time`. Undirected events are followed by their reverses."""
    if not events.schema.symmetric:
        return events.src, events.dst, events.time
    return np.r_[events.src, events.dst], np.r_[events.dst, events.src], np.tile(events.time, 2)


def distinct_nodes(events: Events, nodes: Ints) -> Ints:
    """The distinct nodes, in an order that follows from their ids and not from their numbers."""
    distinct = np.unique(nodes)
    return distinct[np.argsort(events.vocabulary.hashes[distinct], kind="stable")]


def fixed_sample(population: int, size: int | None) -> Ints:
    """The sorted positions of a fixed sample. A smaller sample lies within a larger one."""
    positions = np.arange(population)
    if size is None or size >= population:
        return positions
    lots = hashed_integers(positions, _SAMPLE_SLOT, 2**62)
    return np.sort(np.argpartition(lots, size)[:size])
