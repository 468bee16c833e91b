"""The candidates worth scoring, so that a top k needn't score every pair."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from linkcast.arrays import Bools, Floats, Ints
from linkcast.history.compiled import as_longs, as_nodes
from linkcast.history.features.counts import take_logarithms
from linkcast.history.features.cutoff import Cutoff
from linkcast.history.features.neighborhood import COLUMNS, NEIGHBORHOOD, Explorer
from linkcast.history.features.tally import CHANNELS
from linkcast.retrieval.cut import Cut
from linkcast.retrieval.selection import Terms, select

_WHOLE_POOL, _UNLINKED_IN_POOL = 5000, 1000


class Candidates(NamedTuple):
    """Query by query, and the likeliest first."""

    query: Ints
    """The position of each candidate's query node."""
    node: Ints
    explored: Floats | None
    """`[candidates, NEIGHBORHOOD]`, if the query nodes are sources."""


@dataclass(frozen=True)
class Retrieval:
    """Finds the best `size` of the `allowed` nodes for each query node, or all if they are fewer.

    Query nodes are sources, or with `reverse` destinations. The generators are walks, baskets,
    co-occurrence, attributes, and a pool of busy and of newly listed nodes, ranked by factors.
    """

    cutoff: Cutoff
    cut: Cut
    size: int
    allowed: Bools
    new_only: bool = False
    reverse: bool = False
    exhaustive: bool = False
    """Whether the pool is all allowed nodes, however many."""

    @cached_property
    def choice(self) -> int:
        """How many nodes are allowed."""
        return int(np.count_nonzero(self.allowed))

    def candidates(self, nodes: Ints, at_least: int = 0) -> Candidates:
        found = self.with_others(nodes, np.zeros(len(nodes) + 1, np.int64), nodes[:0])[0]
        short = np.flatnonzero(np.bincount(found.query, minlength=len(nodes)) < at_least)
        if not len(short) or len(self._pool) == self.choice:
            return found
        more = replace(self, exhaustive=True).candidates(nodes[short])
        kept = ~np.isin(found.query, short)
        query = np.append(found.query[kept], short[more.query])
        order = np.argsort(query, kind="stable")
        return Candidates(query[order], np.append(found.node[kept], more.node)[order], None)

    def with_others(self, nodes: Ints, offsets: Ints, others: Ints) -> tuple[Candidates, Floats]:
        """Also the `NEIGHBORHOOD` features of `nodes[q]` with `others[offsets[q]:offsets[q+1]]`."""
        shape = len(nodes), max(min(self.size, self.choice), 1)
        found, scores = np.full(shape, -1, np.int32), np.full(shape, -np.inf, np.float32)
        features = np.empty((0 if self.reverse else len(nodes), shape[1], len(COLUMNS)), np.float32)
        described = np.empty((len(others), len(COLUMNS)), np.float32)
        asked = as_nodes(nodes), self._factor_scores(nodes), as_longs(offsets), as_nodes(others)
        explorer = Explorer.at(self.cutoff, self.reverse)
        select(explorer, self._terms, *asked, found, scores, features, described)
        order = np.argsort(-scores, kind="stable") + shape[1] * np.arange(len(nodes))[:, None]
        order = order.ravel()[found.ravel()[order.ravel()] >= 0]
        explored = None
        if not self.reverse:
            explored = take_logarithms(features.reshape(-1, len(COLUMNS)).take(order, axis=0))
        chosen = Candidates(order // shape[1], found.ravel()[order], explored)
        return chosen, take_logarithms(described)

    def oriented(self, queries: Ints, found: Ints) -> tuple[Ints, Ints]:
        """As `(src, dst)`."""
        return (found, queries) if self.reverse else (queries, found)

    @property
    def loops(self) -> bool:
        """A loop is a candidate only in a log that has loops."""
        return self.cutoff.history.first_loop <= self.cutoff.time

    def _factor_scores(self, nodes: Ints) -> Floats:
        factors, cutoff = self.cutoff.factors, self.cutoff
        if self.reverse:
            return factors.of_destinations(nodes) @ self._pool_vectors.T
        vectors = factors.fold_in(cutoff.history.index, nodes, cutoff.limit)
        return vectors[:, 0] @ self._pool_vectors.T

    @cached_property
    def _pool_vectors(self) -> Floats:
        factors, cutoff = self.cutoff.factors, self.cutoff
        if self.reverse:
            return factors.fold_in(cutoff.history.index, self._pool, cutoff.limit)[:, 0].copy()
        return factors.of_destinations(self._pool)

    @cached_property
    def _pool(self) -> Ints:
        history, factors = self.cutoff.history, self.cutoff.factors
        if self.exhaustive or self.choice <= max(_WHOLE_POOL, self.size):
            return self._in_hash_order(np.flatnonzero(self.allowed))
        busy = factors.sources if self.reverse else factors.destinations
        unlinked = history.nodes.node[history.first_events(history.nodes.node) >= self.cutoff.count]
        unlinked = self._in_hash_order(np.unique(unlinked[self.allowed[unlinked]]))
        pool = np.append(busy[self.allowed[busy]], unlinked[:_UNLINKED_IN_POOL])
        if len(pool) < 2 * self.size:
            others = self._in_hash_order(np.setdiff1d(np.flatnonzero(self.allowed), pool))
            pool = np.append(pool, others[: 2 * self.size])
        return as_nodes(pool)

    def _in_hash_order(self, nodes: Ints) -> Ints:
        return as_nodes(nodes[np.argsort(self.cutoff.history.vocabulary.hashes[nodes])])

    @cached_property
    def _terms(self) -> Terms:
        nodes, weights = len(self.allowed), self.cut.weights(self.reverse)
        place, channels = np.zeros(nodes, np.int32), np.zeros(len(CHANNELS), np.float32)
        place[self._pool] = np.arange(1, len(self._pool) + 1)
        channels[list(COLUMNS)], (factor, *_) = np.split(weights, [len(NEIGHBORHOOD)])
        asked = self.allowed, self.loops, self.new_only, self.reverse, self._pool, place
        own = weights[len(NEIGHBORHOOD) + 1 :]
        return Terms(*asked, channels, float(factor), own, np.zeros(nodes, np.float32))
