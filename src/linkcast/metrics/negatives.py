"""Negative sampling that follows from the data and the protocol, never from a model or its seed.

Draws are hashed from the row's key, so a row gets the same ones alone or in any batch.
"""

from collections.abc import Callable

import numpy as np

from linkcast.arrays import Bools, Ints
from linkcast.history.hashing import mix

IsTrue = Callable[[Ints, Ints], Bools]
"""Given row numbers and nodes of one shape: which nodes are true links of their rows."""

_REDRAWS = 24
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Moves key 0 off the fixed point of `mix`.


def hashed_integers(keys: Ints, slots: Ints | int, below: Ints | int) -> Ints:
    """Pseudo-random integers in `[0, below)`, fixed by key and slot. The arguments broadcast."""
    state = mix(mix(keys.astype(np.uint64) + _GOLDEN) + np.asarray(slots, np.uint64))
    return (state % np.asarray(below, np.uint64)).astype(np.int64)


def random_negatives(keys: Ints, pool: Ints, count: int, is_true: IsTrue) -> Ints:
    """`[rows, count]` nodes of `pool`, drawn with replacement. A true link is drawn again.

    Where nearly all of the pool is true, a few may remain: callers still filter by `is_true`.
    """
    drawn = np.empty((len(keys), count), pool.dtype)
    rows, slots = np.indices(drawn.shape).reshape(2, -1)
    for attempt in range(_REDRAWS):
        nodes = pool[hashed_integers(keys[rows], slots + attempt * count, len(pool))]
        drawn[rows, slots] = nodes
        again = is_true(rows, nodes)
        rows, slots = rows[again], slots[again]
        if not len(rows):
            break
    return drawn


def historical_negatives(
    keys: Ints, past: Ints, start: Ints, stop: Ints, fallback: Ints, is_true: IsTrue
) -> Ints:
    """`fallback[rows, count]`, with up to half of each row replaced by earlier destinations.

    `past[start[r]:stop[r]]` are row r's distinct earlier destinations. None is taken twice.
    """
    sizes = stop - start
    rows, slots = np.nonzero(np.arange((fallback.shape[1] + 1) // 2) < sizes[:, None])
    first = hashed_integers(~keys[rows], 0, sizes[rows])
    nodes = past[start[rows] + (first + slots) % sizes[rows]]
    usable = ~is_true(rows, nodes)
    drawn = fallback.copy()
    drawn[rows[usable], slots[usable]] = nodes[usable]
    return drawn
