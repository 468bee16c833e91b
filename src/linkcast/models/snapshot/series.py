"""A history as a sequence of graphs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from linkcast.arrays import Bools, Ints
from linkcast.data import Role
from linkcast.history import History
from linkcast.models.snapshot.grid import Grid
from linkcast.models.snapshot.links import LabelledPairs, Pairs

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Series:
    """A discrete-time dynamic graph.

    Step i is the snapshot `numbers[i]` of the grid. A link counts once in a snapshot.
    """

    history: History
    grid: Grid
    numbers: Ints

    @classmethod
    def whole(cls, history: History, grid: Grid) -> Self:
        return cls(history, grid, grid.numbers(history.time, grid.containing(history.time[-1])))

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def rows(self) -> int:
        """One for each node, and a last one that never links: node -1, the cold node."""
        return self.history.node_count + 1

    @cached_property
    def events(self) -> Pairs:
        """A pair for each of the history's events in these snapshots."""
        history, grid = self.history, self.grid
        span = slice(*history.count_before(grid.after(self.numbers[[0, -1]] - [1, 0])))
        step = np.searchsorted(self.numbers, grid.containing(history.time[span]))
        return Pairs(step, history.src[span], history.dst[span])

    @cached_property
    def links(self) -> Pairs:
        return self.events.distinct(self.rows)

    @cached_property
    def arcs(self) -> Pairs:
        """The ones of the adjacency matrices: an undirected link is there in both directions."""
        return self.as_arcs(self.links)

    def as_arcs(self, links: Pairs) -> Pairs:
        return links.both_ways(self.rows) if self.history.symmetric else links

    def without(self, links: Pairs) -> Self:
        """As if these links had not happened. This must be the series of the whole history."""
        kept = self.history.events[~self.events.among(links, self.rows)]
        return replace(self, history=History(kept, self.history.index.scales))

    def present(self, step: int, role: Role | None = None) -> Bools:
        """`[nodes]`: who was seen or listed by the end of a step, and could take `role`."""
        return self.history.is_known_before(self.grid.after(self.numbers[step]), role)

    def adjacency(self, steps: range) -> "csr_array":
        """These steps' symmetric matrices, along the diagonal of one."""
        from scipy.sparse import csr_array

        links = self.links.during(steps).both_ways(self.rows)
        start, size = links.step * self.rows, len(steps) * self.rows
        entries = np.ones(len(links), np.float32), (start + links.src, start + links.dst)
        return csr_array(entries, shape=(size, size))

    def ends(self, step: int, present_only: bool) -> tuple[Ints, Ints]:
        """The nodes that could be the source, and the destination, of a link in this step."""
        roles: tuple[Role, Role] = ("src", "dst")
        sources, destinations = (
            np.flatnonzero(
                self.present(step, role) if present_only else self.history.can_take(role)
            )
            for role in roles
        )
        return sources, destinations

    def examples(
        self, links: Pairs, ratio: int, present_only: bool, rng: np.random.Generator
    ) -> LabelledPairs:
        """`links`, and about `ratio` uniformly drawn non-links of the same snapshot for each."""
        drawn = [links[:0]]
        for step, count in zip(*np.unique(links.step, return_counts=True), strict=True):
            sources, destinations = self.ends(step, present_only)
            # Evidence costs a walk for each distinct source, so among many, each is used again.
            uses = ratio if count < len(sources) else 1
            src = rng.choice(sources, ratio * count // uses).repeat(uses)
            drawn.append(Pairs(np.full(len(src), step), src, rng.choice(destinations, len(src))))
        others = Pairs.joined(drawn)
        return LabelledPairs.of(links, others[~others.among(self.arcs, self.rows)], self.rows)
