"""The candidates worth scoring, so that a top k needn't score every pair."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from linkcast.arrays import Bools, Ints
from linkcast.data import Role
from linkcast.history import History, Queries, facts, popular, shortlist, to_their_taste

PAIRS_PER_CHUNK = 1 << 16
"""How many pairs are scored at once."""

_OWN_SHARE = 0.7
"""At most this share comes from a node's surroundings. Popular nodes fill the rest."""
_TASTE_SHARE = 0.5
"""Suggestions by taste compete for at most this share of those places."""


@dataclass(frozen=True)
class Retrieval:
    """Finds up to `size` of the `allowed` nodes for each anchor, from the history before `time`.

    Anchors are sources, or with `reverse` destinations. If `size` allows, all are found.
    """

    history: History
    time: int
    horizon: int
    size: int
    allowed: Bools
    new_only: bool = False
    reverse: bool = False

    def pairs(self, anchors: Ints, at_least: int = 0) -> tuple[Ints, Ints]:
        """Each candidate's position in `anchors`, ascending, and the candidate; likeliest first."""
        row, node = self._search(anchors)
        short = np.flatnonzero(np.bincount(row, minlength=len(anchors)) < at_least)
        if not len(short) or self.finds_all:
            return row, node
        more_row, more = replace(self, size=4 * self.size).pairs(anchors[short], at_least)
        kept = ~np.isin(row, short)
        row, node = np.append(row[kept], short[more_row]), np.append(node[kept], more)
        order = np.argsort(row, kind="stable")
        return row[order], node[order]

    @cached_property
    def finds_all(self) -> bool:
        return int(np.count_nonzero(self.allowed)) <= self.size

    def oriented(self, anchors: Ints, found: Ints) -> tuple[Ints, Ints]:
        """As `(src, dst)`."""
        return (found, anchors) if self.reverse else (anchors, found)

    def admits(self, anchors: Ints, found: Ints) -> Bools:
        """A loop is a candidate only in a log that has loops."""
        admitted = (anchors != found) | (self.history.first_loop < self.time)
        if self.new_only:
            src, dst = self.oriented(anchors, found)
            admitted &= facts(Queries.of_pairs(self.history, src, self.time, dst)).count == 0
        return admitted

    @cached_property
    def _popular(self) -> Ints:
        role: Role = "src" if self.reverse else "dst"
        return popular(self.history, self.time, self.horizon, self.allowed, self.size, role)

    def _search(self, anchors: Ints) -> tuple[Ints, Ints]:
        common = self._popular
        own_size = min(int(self.size * _OWN_SHARE), len(common))
        suggestions = 0 if self.reverse else int(own_size * _TASTE_SHARE)
        suggested = to_their_taste(self.history, anchors, self.time, suggestions)
        terms = (self.allowed, self.new_only, self.reverse, suggested)
        own = shortlist(self.history, anchors, self.time, own_size, *terms)
        wanted = np.hstack([own >= 0, ~_contains(own, common)])
        wanted &= wanted.cumsum(axis=1) <= self.size
        row = np.nonzero(wanted)[0]
        node = np.hstack([own, np.broadcast_to(common, (len(own), len(common)))])[wanted]
        admitted = self.admits(anchors[row], node)
        return row[admitted], node[admitted]


def _contains(rows: Ints, values: Ints) -> Bools:
    """`[rows, values]`: whether each row holds each of the distinct `values`."""
    found = np.zeros((len(rows), len(values)), bool)
    if len(values):
        order = np.argsort(values)
        column = order[np.searchsorted(values[order], rows).clip(max=len(values) - 1)]
        matches = values[column] == rows
        found[np.nonzero(matches)[0], column[matches]] = True
    return found
