"""What came true in a past window: the labels that probabilities are learned from."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Floats, Ints
from linkcast.data import Events
from linkcast.history import History, Queries, facts
from linkcast.history.hashing import hash_rows

HIDDEN_SHARE = 0.1


def pair_keys(src: Ints, dst: Ints) -> Ints:
    return src.astype(np.int64) << 32 | dst


def is_among(keys: Ints, others: Ints) -> Bools:
    """As `np.isin`, which is ten times slower on wide integers."""
    return pd.Index(keys).isin(others)


def has_linked(history: History, cut: int, src: Ints, dst: Ints) -> Bools:
    return facts(Queries.of_pairs(history, src, cut + 1, dst)).count > 0


def only_targets(history: History) -> History:
    """The history of the events that are forecast: itself, unless it was read with a target."""
    if not history.schema.target:
        return history
    return History(history.events.targets, history.index.scales)


@dataclass(frozen=True)
class WindowLabels:
    """At a cut-off, the question is which pairs link in the window that follows it."""

    history: History
    horizon: int
    origin: int
    """Windows are laid end to end from here, in both directions."""
    seed: int

    finds_missing: ClassVar[bool] = False

    @property
    def shown(self) -> History:
        """The history that past windows are forecast from."""
        return self.history

    @cached_property
    def targets(self) -> History:
        return only_targets(self.history)

    def is_new(self, cut: int, src: Ints, dst: Ints) -> Bools:
        """Pairs with no target by then. One that was viewed but never bought is new."""
        return ~has_linked(self.targets, cut, src, dst)

    def arcs(self, cut: int, end: int) -> tuple[Ints, Ints]:
        """The events that are the answer, an undirected one both ways."""
        events = self._answers(cut, end).targets
        if self.history.symmetric:
            return np.append(events.src, events.dst), np.append(events.dst, events.src)
        return events.src, events.dst

    def links(self, cut: int, end: int) -> tuple[Ints, Ints]:
        """Their distinct pairs."""
        keys = pd.unique(pair_keys(*self.arcs(cut, end)))
        return (keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32)

    def is_settled(self, history: History, cut: int, src: Ints, dst: Ints) -> Bools:
        """Pairs whose answer `history` itself gives."""
        return np.zeros(len(src), bool)

    def _answers(self, cut: int, end: int) -> Events:
        return self.history.events.between(cut, end)


@dataclass(frozen=True)
class MaskedLabels(WindowLabels):
    """At a snapshot's end, the question is which of its links were hidden."""

    finds_missing: ClassVar[bool] = True

    @cached_property
    def shown(self) -> History:
        return History(self.history.events[~self._is_hidden], self.history.index.scales)

    def is_settled(self, history: History, cut: int, src: Ints, dst: Ints) -> Bools:
        history = self.targets if history is self.history else only_targets(history)
        last = facts(Queries.of_pairs(history, src, cut + 1, dst)).last_event
        return (last >= 0) & (history.time[last] > self._start(cut))

    def _answers(self, cut: int, end: int) -> Events:
        rows = slice(*self.history.count_before(np.array([self._start(cut), cut]) + 1))
        return self.history.events[rows][self._is_hidden[rows]]

    def _start(self, cut: int) -> int:
        return self.history.schema.clock.after(cut, self.horizon, -1)

    @cached_property
    def _is_hidden(self) -> Bools:
        """Marks every event of about `HIDDEN_SHARE` of each snapshot's links, but not the first."""
        history, ids = self.history, self.history.vocabulary.hashes
        snapshot = history.schema.clock.steps_between(self.origin, history.time - 1, self.horizon)
        seeds = np.full(len(history), self.seed)
        draws: Floats = hash_rows(ids[history.src], ids[history.dst], snapshot, seeds) / 2.0**64
        return (draws < HIDDEN_SHARE) & (np.arange(len(history)) > 0)
