"""A sparse table of the nodes that one source's surroundings reach, reused from query to query."""

from typing import NamedTuple, Self

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import kernel, view_kernel

CHANNELS = (
    "sent_rank",
    "received_rank",
    "walk1",
    "fresh_walk1",
    "walk2",
    "fresh_walk2",
    "walk3",
    "fresh_walk3",
    "long_walks",
    "fresh_long_walks",
    "shared_partners",
    "next",
    "next_after_two",
    "next_after_like_pause",
    "own_next",
    "soon_after",
    "recent_habit",
    "habit",
    "habit_share",
    "occasion_rank",
    "co_recipient",
)
SENT_RANK, RECEIVED_RANK, WALKS = 0, 1, 2
SHARED, NEXT, NEXT_AFTER_TWO, NEXT_AFTER_PAUSE, OWN_NEXT, SOON_AFTER = range(10, 16)
RECENT_HABIT, HABIT, HABIT_SHARE, OCCASION_RANK, CO_RECIPIENT = range(16, 21)

# Working columns past the channels: the slow and the fresh mass that a walk is about to pass on.
FRONTIER = len(CHANNELS)

_MAX_ROWS = 1 << 16


class Tally(NamedTuple):
    row_of: Ints
    """`[nodes]`. Row 0 stays zero and stands for every node that wasn't reached."""
    nodes: Ints
    mass: Floats
    size: Ints
    """`[1]`: the rows in use, row 0 included."""
    priority: Floats
    best: Ints
    """Rows by falling `priority`, as `select_best` leaves them."""
    carried: Floats

    @classmethod
    def empty(cls, nodes: int, best: int) -> Self:
        rows = min(nodes, _MAX_ROWS) + 2
        return cls(
            row_of=np.zeros(nodes, np.int32),
            nodes=np.zeros(rows, np.int32),
            mass=np.zeros((rows, FRONTIER + 2), np.float32),
            size=np.ones(1, np.int64),
            priority=np.zeros(rows, np.float32),
            best=np.zeros(best, np.int32),
            carried=np.zeros((best, 2), np.float32),
        )


@view_kernel
def reach(tally: Tally, node: int) -> Floats:
    """The node's masses, to add to."""
    return tally.mass[_open_row(tally, node)]


@kernel
def _open_row(tally: Tally, node: int) -> int:
    """A full table hands out its spare last row."""
    row = tally.row_of[node]
    if row == 0:
        row = tally.size[0]
        if row < len(tally.nodes) - 1:
            tally.row_of[node], tally.nodes[row] = row, node
            tally.size[0] += 1
    return row


@view_kernel
def reached(tally: Tally, node: int) -> Floats:
    return tally.mass[tally.row_of[node] if node >= 0 else 0]


@kernel
def clear(tally: Tally) -> None:
    for row in range(1, tally.size[0]):
        tally.row_of[tally.nodes[row]] = 0
        tally.mass[row] = 0
    tally.size[0] = 1


@kernel
def select_best(tally: Tally, count: int) -> int:
    """Puts up to `count` rows of positive priority in `best`, and says how many.

    Of equals, the first reached comes first, so the numbering of nodes plays no part.
    """
    best, priority, held = tally.best, tally.priority, 0
    for row in range(1, tally.size[0]):
        if priority[row] > (priority[best[count - 1]] if held == count else 0):
            held = min(held + 1, count)
            at = held - 1
            while at and priority[best[at - 1]] < priority[row]:
                best[at] = best[at - 1]
                at -= 1
            best[at] = row
    return held
