"""The candidates that a true event is ranked against in training and validation."""

from typing import NamedTuple

import numpy as np

from linkcast.arrays import Bools, Floats, Ints
from linkcast.history import History, hard_negatives
from linkcast.history.hashing import hash_rows
from linkcast.metrics import hashed_integers

_EVENTS_AHEAD = 10_000


class Candidates(NamedTuple):
    """Events, each with its negatives and their importance weights."""

    src: Ints
    time: Ints
    dst: Ints
    """`[events, 1 + negatives]`, the true destination first."""
    weight: Floats
    """How many nodes each candidate stands for. It is 0 for padding and for true links."""


class Negatives:
    """A negative sampler. Draws are hashed from an event's row, so no batch changes them."""

    def __init__(self, history: History, pool: Ints, hard: int, limit: int) -> None:
        """Training sees the history's first `limit` events."""
        self.history, self.hard = history, hard
        known = pool[pool >= 0]
        self.pool, self._copies = known if hard else pool, np.bincount(known)
        self._cold = max(len(pool) - len(known), _expected_new_destinations(history, limit))
        self.population = np.count_nonzero(self._copies) + self._cold
        self._tied_sources, self._tied_links = _simultaneous_links(history)

    def draw(self, rows: Ints, count: int, salt: int) -> Candidates:
        """For the events in `rows`: `count` random negatives, after the hard ones, if any."""
        history, keys = self.history, hash_rows(rows, np.full(len(rows), salt))
        src, dst, time = history.src[rows], history.dst[rows], history.time[rows]
        if history.symmetric:
            src, dst = np.where(keys % 2 == 0, (src, dst), (dst, src))
        others = self.pool[hashed_integers(keys[:, None], np.arange(count), len(self.pool))]
        weight: Floats = np.ones(others.shape)
        if self.hard:
            others, weight = self._for_all_nodes(
                hard_negatives(history, src, time, self.hard), others
            )
        candidates = np.column_stack([dst, others])
        weight = np.column_stack([np.ones(len(rows)), weight])
        weight[:, 1:] *= ~self._are_true(src, dst, time, candidates[:, 1:])
        return Candidates(src, time, candidates, weight.astype(np.float32))

    def _for_all_nodes(self, hard: Ints, drawn: Ints) -> tuple[Ints, Floats]:
        """Beside hard negatives, random ones stand for the other nodes, and one for the cold."""
        counted = (drawn[:, :, None] == hard[:, None]).any(2)
        stands_for = ~counted * len(self.pool) / (self._copies[drawn] * drawn.shape[1])
        each = np.ones((len(hard), 1), hard.dtype)
        weight = np.hstack([hard >= 0, stands_for, self._cold * each])
        return np.hstack([hard, drawn, -each]), weight

    def _are_true(self, src: Ints, dst: Ints, time: Ints, others: Ints) -> Bools:
        true = others == dst[:, None]
        source = hash_rows(src, time)
        rows = np.flatnonzero(_among(source, self._tied_sources))
        links = hash_rows(source[rows].repeat(others.shape[1]), others[rows].ravel())
        true[rows] |= _among(links, self._tied_links).reshape(-1, others.shape[1])
        return true


def _expected_new_destinations(history: History, limit: int) -> float:
    """The new destinations of the next `_EVENTS_AHEAD` events, at Good and Turing's rate.

    In a young log most links go to a stranger, and yet each single stranger is unlikely.
    """
    ends = (history.src, history.dst) if history.symmetric else (history.dst,)
    links = np.bincount(np.concatenate([end[:limit] for end in ends]))
    return float(_EVENTS_AHEAD * np.count_nonzero(links == 1) / links.sum())


def _simultaneous_links(history: History) -> tuple[Ints, Ints]:
    """Sorted hashes of (source, time), and of that with the destination.

    Only events that share their time with another could be drawn as a negative by mistake.
    """
    same = np.diff(history.time) == 0
    rows = np.flatnonzero(np.append(same, False) | np.append(False, same))
    src, dst, time = history.src[rows], history.dst[rows], history.time[rows]
    if history.symmetric:
        src, dst, time = np.append(src, dst), np.append(dst, src), np.tile(time, 2)
    source = hash_rows(src, time)
    return np.sort(source), np.sort(hash_rows(source, dst))


def _among(values: Ints, ordered: Ints) -> Bools:
    return np.searchsorted(ordered, values, "right") > np.searchsorted(ordered, values)
