"""The best k partners of each query node, in node indices."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from linkcast.arrays import Bools, Floats, Ints
from linkcast.checks import whole
from linkcast.forecasting.new_pairs import NewPairs
from linkcast.forecasting.prediction import PAIRS_PER_CHUNK, Prediction
from linkcast.forecasting.predictor import Estimate
from linkcast.history.compiled import map_in_parallel
from linkcast.retrieval import Candidates, Cut, Retrieval

LIST_LENGTH = whole(1, 100_000)

_CANDIDATES_PER_PLACE, _MOST_CANDIDATES = 3, 1000
_MANY_SOURCES = 15_000
"""In a log with more, idle sources get fewer candidates, down to three tenths."""
_REVERSE_WIDTH = 2
"""The cut knows sources less well than destinations, so it keeps more of them."""


class Ranked(NamedTuple):
    """Query by query, and the best first."""

    query: Ints
    """The position of each pair's query node."""
    src: Ints
    dst: Ints
    rank: Ints
    estimate: Estimate


class _Scored(NamedTuple):
    query: Ints
    src: Ints
    dst: Ints
    estimates: Floats

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate(column, axis=-1) for column in zip(*parts, strict=True)))

    def best(self, k: int) -> tuple[Self, Ints]:
        best, rank = best_of_each(self.query, self.estimates[0], k)
        return self.take(best), rank

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(self.query[rows], self.src[rows], self.dst[rows], self.estimates[:, rows])


def best_of_each(query: Ints, values: Floats, k: int) -> tuple[Ints, Ints]:
    """The positions of each query's `k` highest values, and their ranks. Ties keep their order.

    `query` ascends.
    """
    if len(query) and query[0] == query[-1]:
        best = np.argsort(-values, kind="stable")[:k]
        return best, np.arange(1, len(best) + 1)
    starts = np.flatnonzero(np.diff(query, prepend=-1))
    counts = np.diff(starts, append=len(query))
    filled = np.arange(counts.max(initial=0)) < counts[:, None]
    table = np.full(filled.shape, np.inf)
    table[filled] = -values
    best, taken = np.argsort(table, kind="stable")[:, :k] + starts[:, None], filled[:, :k]
    return best[taken], np.nonzero(taken)[1] + 1


@dataclass(frozen=True)
class TopK:
    """Among the `allowed` nodes. Query nodes are sources, or with `reverse` destinations."""

    prediction: Prediction
    allowed: Bools
    k: int
    new_only: bool = False
    reverse: bool = False

    @cached_property
    def retrieval(self) -> Retrieval:
        """With the fewest candidates that an idle query node gets, and the most for a busy one."""
        prediction, needed = self.prediction, _CANDIDATES_PER_PLACE * self.k
        usual = max(prediction.candidate_count, needed) * (_REVERSE_WIDTH if self.reverse else 1)
        if np.count_nonzero(self.allowed) <= 2 * usual:  # Scoring every pair costs little more.
            fewest = most = 2 * usual
        elif self.reverse:
            fewest = most = usual
        else:
            sources = int(np.count_nonzero(prediction.window.cutoff.is_known("src"))) or 1
            fewest = max(min(usual, usual * _MANY_SOURCES // sources), usual * 3 // 10, needed)
            most = max(usual, _MOST_CANDIDATES)
        terms = self.allowed, self.new_only, self.reverse
        return Retrieval(prediction.window.cutoff, prediction.cut, fewest, *terms, most=most)

    @cached_property
    def _generator(self) -> Retrieval | NewPairs:
        if self.new_only and self.prediction.history.schema.target:
            return NewPairs(self.retrieval, self.prediction.window.labels)
        return self.retrieval

    def of(self, nodes: Ints) -> Ranked:
        prediction, retrieval = self.prediction, self.retrieval
        finalists = self.k
        if prediction.history.symmetric:
            # The other orientation costs an exploration for each candidate, so few get it.
            finalists = retrieval.size if retrieval.choice <= retrieval.size else 3 * self.k
        if self.reverse:
            query, src, _ = self.candidates(nodes)
            scored = self._unsettled(
                query, src, nodes[query], prediction.one_way(src, nodes[query])
            )
        else:
            parts = map_in_parallel(
                lambda rows: self._best(nodes, rows, finalists), self._chunks(nodes)
            )
            scored = _Scored.joined(parts)
        scored, rank = scored.best(finalists)
        if prediction.history.symmetric:
            both = prediction.estimate(scored.src, scored.dst, Estimate(*scored.estimates))
            scored, rank = scored._replace(estimates=np.stack(both)).best(self.k)
        return Ranked(*scored[:3], rank, Estimate(*scored.estimates))

    def for_rules(self) -> "TopK":
        """With the retrieval that a rule has, which owes nothing to the network."""
        return replace(self, prediction=replace(self.prediction, cut=Cut.untrained()))

    def candidates(self, nodes: Ints) -> Candidates:
        def work(rows: slice) -> tuple[Ints, Ints]:
            query, node, _ = self._generator.candidates(nodes[rows], self.k)
            return query + rows.start, node

        query, node = map(
            np.concatenate, zip(*map_in_parallel(work, self._chunks(nodes)), strict=True)
        )
        return Candidates(query, node, None)

    def _best(self, nodes: Ints, rows: slice, k: int) -> _Scored:
        query, dst, explored = self._generator.candidates(nodes[rows], self.k)
        src = nodes[rows][query]
        estimate = self.prediction.estimator.estimate(src, dst, explored)
        return self._unsettled(query + rows.start, src, dst, estimate).best(k)[0]

    def _unsettled(self, query: Ints, src: Ints, dst: Ints, estimate: Estimate) -> _Scored:
        scored, settled = (
            _Scored(query, src, dst, np.stack(estimate)),
            self.prediction.is_settled(src, dst),
        )
        return scored.take(~settled) if settled.any() else scored

    def _chunks(self, nodes: Ints) -> list[slice]:
        if len(nodes) < 2:
            return [slice(0, None)]
        chunk = self.retrieval.sizes(nodes).cumsum() // PAIRS_PER_CHUNK
        edges = [0, *np.flatnonzero(np.diff(chunk)) + 1, len(nodes)]
        return list(map(slice, edges, edges[1:]))
