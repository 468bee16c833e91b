"""The candidates worth scoring, so that a top k needn't score every pair."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from linkcast.arrays import Bools, Floats, Ints
from linkcast.history.compiled import as_nodes
from linkcast.history.features.counts import take_logarithms
from linkcast.history.features.cutoff import Cutoff
from linkcast.history.features.neighborhood import COLUMNS, EXPLORED, Explorer
from linkcast.history.features.tally import CHANNELS
from linkcast.retrieval.cut import Cut
from linkcast.retrieval.selection import Lists, Terms, count_recent, select, weigh_nodes

_WHOLE_POOL, _UNLINKED_IN_POOL = 5000, 1000
_GROWTH = 100
"""A busy source gets at most this many candidates times the root of its recent links."""


class Candidates(NamedTuple):
    """Query by query, and the likeliest first."""

    query: Ints
    """The position of each candidate's query node."""
    node: Ints
    explored: Floats | None
    """`[candidates, EXPLORED]`, if the query nodes are sources."""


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
    most: int = 0
    """The busiest sources get up to this many."""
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
        """Also the `EXPLORED` features of `nodes[q]` with `others[offsets[q]:offsets[q + 1]]`."""
        sizes, also = self.sizes(nodes), Lists.of(offsets, others)
        query = np.arange(len(nodes)).repeat(sizes)
        best = Lists.of(np.append(0, sizes.cumsum()), np.empty_like(query), not self.reverse)
        explorer = Explorer.at(self.cutoff, self.reverse)
        select(explorer, self._terms, as_nodes(nodes), self._factor_scores(nodes), also, best)
        filled = slice(None) if best.nodes.min(initial=0) >= 0 else best.nodes >= 0
        explored = None if self.reverse else take_logarithms(best.features[filled])
        chosen = Candidates(query[filled], best.nodes[filled], explored)
        return chosen, take_logarithms(also.features)

    def sizes(self, nodes: Ints) -> Ints:
        """How many candidates each gets. A busy source has more links to find, and gets more."""
        recent = np.zeros(len(nodes))
        if self.most > self.size:
            count_recent(self.cutoff.history.index, as_nodes(nodes), self.cutoff.limit, recent)
        wanted = np.minimum(min(self.size, _GROWTH) * np.sqrt(1 + recent), self.most)
        return np.minimum(np.maximum(wanted, self.size), self.choice).astype(np.int64)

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
        unlinked = self._in_hash_order(pd.unique(unlinked[self.allowed[unlinked]]))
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
        channels[list(COLUMNS)], (factor, *_) = np.split(weights, [len(EXPLORED)])
        own, of_pool = weights[len(EXPLORED) + 1 :], np.empty(len(self._pool), np.float32)
        weigh_nodes(self.cutoff.history.index, own, self._pool, self.cutoff.limit, of_pool)
        asked = self.allowed, self.loops, self.new_only, self.reverse, self._pool, of_pool, place
        return Terms(*asked, channels, factor, own, np.zeros(nodes, np.float32))
