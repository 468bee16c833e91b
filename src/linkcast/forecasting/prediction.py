"""Answers about one window, in node indices: probabilities, their bounds and expected counts."""

from dataclasses import dataclass

import numpy as np

from linkcast.arrays import Bools, Floats, Ints
from linkcast.errors import LinkcastError
from linkcast.forecasting.context import Context
from linkcast.forecasting.overdispersion import interval, usual_variance
from linkcast.forecasting.predictor import TINY, Estimate, Estimator
from linkcast.forecasting.sampling import CANDIDATES, Sampler
from linkcast.forecasting.totals import expected_count
from linkcast.forecasting.window import Window
from linkcast.history import Facts, History, Queries, facts
from linkcast.history.compiled import map_in_parallel
from linkcast.retrieval import Cut

PAIRS_PER_CHUNK = 1 << 13
"""How many pairs are scored at once: their features then fit in a core's cache."""

_SAMPLED_SOURCES, _SAMPLED_PAIRS = 1500, 40_000


@dataclass(frozen=True)
class Prediction:
    """An estimator for one window, with bounds and totals. Without a `context`, it only ranks."""

    window: Window
    estimator: Estimator
    context: Context | None
    cut: Cut
    candidate_count: int = CANDIDATES

    @property
    def history(self) -> History:
        return self.window.cutoff.history

    def calibrated(self) -> Context:
        if self.context is None:
            raise LinkcastError("This model was fitted with calibrate=False. Fit it again without.")
        return self.context

    def facts(self, src: Ints, dst: Ints) -> Facts:
        return facts(Queries.of_pairs(self.history, src, self.window.cutoff.time + 1, dst))

    def is_new(self, src: Ints, dst: Ints) -> Bools:
        return self.window.labels.is_new(self.window.cutoff.time, src, dst)

    def is_settled(self, src: Ints, dst: Ints) -> Bools:
        return self.window.labels.is_settled(self.history, self.window.cutoff.time, src, dst)

    def estimate(self, src: Ints, dst: Ints, one_way: Estimate | None = None) -> Estimate:
        """An undirected pair gets the mean over its two orientations."""
        one_way = one_way or self.one_way(src, dst)
        if not self.history.symmetric:
            return one_way
        value, _, variance = np.mean([one_way, self.one_way(dst, src)], axis=0)
        return Estimate(value, np.maximum(one_way.active, value), variance)

    def one_way(self, src: Ints, dst: Ints) -> Estimate:
        """Pairs of one source are put together, to share its exploration."""
        order, out = np.argsort(src, kind="stable"), np.empty((len(Estimate._fields), len(src)))

        def work(start: int) -> None:
            rows = order[start : start + PAIRS_PER_CHUNK]
            out[:, rows] = self.estimator.estimate(src[rows], dst[rows])

        map_in_parallel(work, range(0, len(src), PAIRS_PER_CHUNK))
        return Estimate(*out)

    def with_bounds(self, src: Ints, dst: Ints, estimate: Estimate) -> tuple[Floats, ...]:
        """`probability, low, high`; NaN for a model that only ranks."""
        if self.context is None:
            return (np.full(len(src), np.nan),) * 3
        ends = [(src, dst), (dst, src)] if self.history.symmetric else [(src, dst)]
        variance = np.mean([usual_variance(self.facts(*pair)) for pair in ends], axis=0)
        variance *= self.context.overdispersion.factor
        low, high = interval(estimate.value, variance, estimate.variance)
        settled, low = self.is_settled(src, dst), np.maximum(low, estimate.value * TINY)
        return tuple(np.where(settled, 1.0, column) for column in (estimate.value, low, high))

    def expected(
        self, src: Ints, dst: Ints, weight: Floats, estimate: Estimate | None = None
    ) -> tuple[float, float, float]:
        """The mean of the weighted count of links among these pairs, and its 90% interval."""
        levels, settled = self.calibrated().levels, self.is_settled(src, dst)
        estimate, repeats = estimate or self.estimate(src, dst), self.facts(src, dst).count > 0
        terms = estimate, repeats, levels, self.window.exposure
        mean, low, high = expected_count(src, weight * ~settled, *terms)
        sure = float(weight[settled].sum())
        return sure + mean, sure + low, sure + high

    def expected_in_all(self) -> tuple[float, float, float]:
        """As `expected`, over all pairs of known nodes; estimated from a sample of them."""
        cut = self.calibrated().retrieval
        src, dst, weight, _ = Sampler(self.window).all_pairs(_SAMPLED_SOURCES, _SAMPLED_PAIRS, cut)
        # Each orientation's sum estimates twice the undirected total.
        weight = weight / (2 if self.history.symmetric else 1)
        return self.expected(src, dst, weight, self.one_way(src, dst))
