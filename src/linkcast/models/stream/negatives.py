"""The candidates that a true event is ranked against in training and validation."""

from typing import NamedTuple

import numpy as np

from linkcast.arrays import Bools, Floats, Ints
from linkcast.history import History, shortlist
from linkcast.history.hashing import hash_rows
from linkcast.metrics import hashed_integers


class Candidates(NamedTuple):
    src: Ints
    time: Ints
    dst: Ints
    """`[events, 1 + negatives]`, the true destination first."""
    weight: Floats
    """How many nodes each candidate stands for. It is 0 for padding and for true links."""


class Negatives:
    """Draws are hashed from an event's row, so no batch or process changes them."""

    def __init__(self, history: History, pool: Ints, hard: int) -> None:
        self.history, self.pool, self.hard = history, pool, hard
        self._copies = np.bincount(pool + 1)
        self.population = np.count_nonzero(self._copies[1:]) + self._copies[0]
        self._copies[0] = 1  # Each cold entry is a node of its own.
        self._busy_sources, self._their_links = _simultaneous_links(history)

    def draw(self, rows: Ints, count: int, salt: int) -> Candidates:
        """For the events in `rows`: the hard negatives, then `count` random ones."""
        history, keys = self.history, hash_rows(rows, np.full(len(rows), salt))
        src, dst, time = history.src[rows], history.dst[rows], history.time[rows]
        if history.symmetric:
            src, dst = np.where(keys % 2 == 0, (src, dst), (dst, src))
        hard = shortlist(history, src, time, self.hard)
        drawn = self.pool[hashed_integers(keys[:, None], np.arange(count), len(self.pool))]
        candidates = np.column_stack([dst, hard, drawn])
        weight = np.column_stack([np.ones(len(rows)), hard >= 0, self._weigh(drawn, hard)])
        weight[:, 1:] *= ~self._are_true(src, dst, time, candidates[:, 1:])
        return Candidates(src, time, candidates, weight.astype(np.float32))

    def _weigh(self, drawn: Ints, hard: Ints) -> Floats:
        """Beside hard negatives, the random ones stand for all the other nodes."""
        if not self.hard:
            return np.ones(drawn.shape)
        counted = (drawn[:, :, None] == hard[:, None]).any(2) & (drawn >= 0)
        return ~counted * len(self.pool) / (self._copies[drawn + 1] * drawn.shape[1])

    def _are_true(self, src: Ints, dst: Ints, time: Ints, others: Ints) -> Bools:
        true = others == dst[:, None]
        source = hash_rows(src, time)
        rows = np.flatnonzero(_among(source, self._busy_sources))
        links = hash_rows(source[rows].repeat(others.shape[1]), others[rows].ravel())
        true[rows] |= _among(links, self._their_links).reshape(-1, others.shape[1])
        return true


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
