"""Answers about one window, in node indices: probabilities, top k and expected counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import nbdtrik, ndtri

from linkcast.arrays import Bools, Floats, Ints
from linkcast.errors import LinkcastError
from linkcast.forecasting.drift import Drift
from linkcast.forecasting.examples import Window
from linkcast.forecasting.head import WindowHead
from linkcast.forecasting.odds import Logits
from linkcast.forecasting.past import Past
from linkcast.forecasting.retrieval import PAIRS_PER_CHUNK, Retrieval
from linkcast.forecasting.spread import ignorance, interval
from linkcast.history import Queries, facts

_TINY = 1e-12
_NUDGE = 1e-3
_SAMPLED_SOURCES, _SAMPLED_PAIRS = 2000, 40_000
_DRIFT_TAILS = np.array([1.5, 1.0])
"""Factors of the drift's variance, downward and upward: more logs collapse than explode."""
_MOST_DRIFT = 2.0
"""With more variance, a count is so skewed that even its 95% point falls toward 0."""
_TYPICAL_SENSITIVITY = np.array([[0.5, 0], [0.5, 0], [0.5, 0]])
"""How a pair's log-odds move with the levels."""


class Estimate(NamedTuple):
    value: Floats
    """The probability, or without a head the model's score."""
    variance: Floats
    """Of the log-odds."""


class Ranked(NamedTuple):
    row: Ints
    """The position of each pair's anchor."""
    src: Ints
    dst: Ints
    rank: Ints
    estimate: Estimate


@dataclass(frozen=True)
class Outlook:
    """The view from `time`: the history strictly before it, and the window that opens with it."""

    past: Past
    head: WindowHead | None
    time: int

    def require_head(self) -> WindowHead:
        if self.head is None:
            raise LinkcastError("This model was fitted with calibrate=False. Fit it again without.")
        return self.head

    def queries(self, src: Ints, dst: Ints) -> Queries:
        return Queries.of_pairs(self.past.history, src, self.time, dst)

    def estimate(self, src: Ints, dst: Ints) -> Estimate:
        """An undirected pair gets the mean over its two orientations."""
        one_way = self._one_way(src, dst)
        if not self.past.history.symmetric:
            return one_way
        return Estimate(*np.mean([one_way, self._one_way(dst, src)], axis=0))

    def with_bounds(
        self, src: Ints, dst: Ints, estimate: Estimate
    ) -> tuple[Floats, Floats, Floats]:
        """`probability, low, high`; NaN without a head."""
        if self.head is None:
            return (np.full(len(src), np.nan),) * 3
        ends = [(src, dst), (dst, src)] if self.past.history.symmetric else [(src, dst)]
        unknowns = np.mean([ignorance(facts(self.queries(*pair))) for pair in ends], axis=0)
        drift = self._drift.variance(_TYPICAL_SENSITIVITY)
        variance = (unknowns * self.head.spread).sum(axis=1)
        low, high = interval(estimate.value, variance, estimate.variance + drift)
        settled = self.past.is_settled(self.queries(src, dst))
        return (
            np.where(settled, 1.0, estimate.value),
            np.where(settled, 1.0, np.maximum(low, estimate.value * _TINY)),
            np.where(settled, 1.0, high),
        )

    def top(self, retrieval: Retrieval, anchors: Ints, k: int) -> Ranked:
        """The best `k` of each anchor, anchor by anchor."""
        row, found = retrieval.pairs(anchors, at_least=k)
        src, dst = retrieval.oriented(anchors[row], found)
        kept = np.flatnonzero(~self.past.is_settled(self.queries(src, dst)))
        if self.past.history.symmetric and not retrieval.finds_all:
            # The other orientation costs a walk for each candidate, so only finalists get it.
            kept = kept[_best(row[kept], self._one_way(src[kept], dst[kept]).value, 3 * k)[0]]
        estimate = self.estimate(src[kept], dst[kept])
        best, rank = _best(row[kept], estimate.value, k)
        kept = kept[best]
        return Ranked(
            row[kept], src[kept], dst[kept], rank, Estimate(*(part[best] for part in estimate))
        )

    def expected_in_all(self) -> tuple[float, float, float]:
        """As `expected`, over all pairs of known nodes; estimated from a sample of them."""
        window = Window(self.past, self.time - 1, self.require_head().seed)
        sources = window.draw(window.sources, _SAMPLED_SOURCES)
        src, dst, _, inclusion = window.sample(sources, _SAMPLED_PAIRS / len(sources))
        weight = len(window.sources) / len(sources) / inclusion
        return self.expected(src, dst, weight / (2 if self.past.history.symmetric else 1))

    def expected(self, src: Ints, dst: Ints, weight: Floats) -> tuple[float, float, float]:
        """The mean of the weighted count of links among these pairs, and its 90% interval."""
        settled = self.past.is_settled(self.queries(src, dst))
        sure = float(weight[settled].sum())
        mean, low, high = self._expected_open(src[~settled], dst[~settled], weight[~settled])
        return sure + mean, sure + low, sure + high

    def _expected_open(self, src: Ints, dst: Ints, weight: Floats) -> tuple[float, float, float]:
        """The count varies by chance, by sources that turn out idle, and by the graph's drift."""
        odds, levels = self.require_head().odds, self._drift.levels
        logits = Logits(*self._in_chunks(src, dst, len(Logits._fields), self._logits))
        active, one_way = odds.chances(logits, levels)
        probability = one_way
        if self.past.history.symmetric:
            probability = (one_way + self._one_way(dst, src).value) / 2
        if not (mean := float(weight @ probability)):
            return 0.0, 0.0, 0.0
        active = active.clip(_TINY)
        chance = weight @ (probability * (1 - np.minimum(probability / active, 1)))
        idle = np.bincount(src + 1, weight * probability * np.sqrt(1 / active - 1))
        nudges = _NUDGE * np.eye(levels.size).reshape(-1, *levels.shape)
        totals = np.array([weight @ odds.chances(logits, levels + nudge)[1] for nudge in nudges])
        sensitivity = np.log(totals / (weight @ one_way)).reshape(levels.shape) / _NUDGE
        drift = np.minimum(_DRIFT_TAILS * self._drift.variance(sensitivity), _MOST_DRIFT)
        down, up = chance + idle @ idle + mean**2 * np.expm1(drift)
        low, high = _count_quantile(mean, down, 0.05), _count_quantile(mean, up, 0.95)
        return mean, min(low, mean), max(min(high, float(weight.sum())), mean)

    @cached_property
    def _drift(self) -> Drift:
        return self.require_head().drift(self.past)

    def _one_way(self, src: Ints, dst: Ints) -> Estimate:
        return Estimate(*self._in_chunks(src, dst, 2, self._estimate))

    def _estimate(self, queries: Queries) -> Estimate:
        if self.head is None:
            draws = self.past.model.score(queries)
            return Estimate(draws.mean(axis=0), draws.var(axis=0))
        levels, logits = self._drift.levels, self._logits(queries)
        return Estimate(
            self.head.odds.chances(logits, levels)[1].clip(_TINY, 1 - _TINY), logits.variance
        )

    def _logits(self, queries: Queries) -> Logits:
        return self.require_head().odds.logits(queries, self.past.model.score(queries))

    def _in_chunks(
        self,
        src: Ints,
        dst: Ints,
        width: int,
        compute: Callable[[Queries], Sequence[Floats | Bools]],
    ) -> Floats:
        """`[width, pairs]`. Pairs of one source are put together, to share its walks."""
        order, out, done = np.argsort(src, kind="stable"), np.empty((width, len(src))), 0
        for chunk in self.queries(src[order], dst[order]).chunks(PAIRS_PER_CHUNK):
            out[:, order[done : done + len(chunk.dst)]] = compute(chunk)
            done += len(chunk.dst)
        return out


def _best(row: Ints, value: Floats, k: int) -> tuple[Ints, Ints]:
    """The positions of each row's `k` highest values, and their ranks. Ties keep their order."""
    order = np.lexsort((-value, row))
    rank = np.arange(1, len(row) + 1) - np.searchsorted(row[order], row[order])
    return order[rank <= k], rank[rank <= k]


def _count_quantile(mean: float, variance: float, share: float) -> float:
    """Of a negative binomial, or of a Gaussian where the count varies too little for one."""
    if variance <= mean:
        return max(round(mean + ndtri(share) * variance**0.5), 0)
    exact = nbdtrik(share, mean**2 / (variance - mean), mean / variance)
    return abs(float(np.ceil(exact - _NUDGE)))
