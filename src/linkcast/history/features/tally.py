"""A sparse accumulator over the nodes near one source, with a column for each way to reach them."""

from typing import NamedTuple, Self

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.history.compiled import subroutine, view_kernel

WALK_CHANNELS = (
    "sent_rank",
    "received_rank",
    *(f"{age}{walk}" for walk in ("walk1", "walk2", "walk3", "walk4") for age in ("", "fresh_")),
    "shared_partners",
)
TRANSITION_CHANNELS = ("next", "next_after_two", "next_after_like_pause", "own_next", "soon_after")
BASKET_CHANNELS = (
    "recent_frequency",
    "frequency",
    "frequency_share",
    "basket_rank",
    "co_recipient",
)
COOCCURRENCE_CHANNELS = (
    *(
        f"{relation}_{profile}"
        for relation in ("together", "follows", "later", "earlier")
        for profile in ("last", "fast", "slow")
    ),
    "cooccurrences",
    "two_hops",
)
OTHER_CHANNELS = ("similar_to_partners", "partner_of_similar", "just_active")
RELATIVE_CHANNELS = tuple(
    f"relative_{name}"
    for name in ("follows", "last", "fast", "cosine", "slow_cosine", "two_hop_cosine")
)
SIMILARITY_CHANNELS = ("cosine", "two_hop_cosine", *RELATIVE_CHANNELS)

CHANNELS = (
    *WALK_CHANNELS,
    *TRANSITION_CHANNELS,
    *BASKET_CHANNELS,
    "frontier",
    "fresh_frontier",
    *COOCCURRENCE_CHANNELS,
    *OTHER_CHANNELS,
    *SIMILARITY_CHANNELS,
)
channel = CHANNELS.index

FRONTIER = channel("frontier")
"""Two working columns: the slow and the fresh mass that a walk is about to pass on."""
RESOLUTION = 1e4
"""A feature is `log(1 + RESOLUTION * mass)`."""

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
    def empty(cls, nodes: int, best: int, channels: int = FRONTIER + 2) -> Self:
        rows = min(nodes, _MAX_ROWS) + 2
        return cls(
            row_of=np.zeros(nodes, np.int32),
            nodes=np.zeros(rows, np.int32),
            mass=np.zeros((rows, channels), np.float32),
            size=np.ones(1, np.int64),
            priority=np.zeros(rows, np.float32),
            best=np.zeros(best, np.int32),
            carried=np.zeros((best, 2), np.float32),
        )


@view_kernel
def reach(tally: Tally, node: int) -> Floats:
    """The node's masses, to add to."""
    return tally.mass[_open_row(tally, node)]


@subroutine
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


@subroutine
def clear(tally: Tally) -> None:
    for row in range(1, tally.size[0]):
        tally.row_of[tally.nodes[row]] = 0
        tally.mass[row] = 0
    tally.size[0] = 1


@subroutine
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
