"""Probabilities for a rule or a paper's model, from its scores and the default predictor.

Without evidence, the model's ranking is kept. With it, its score corrects the predictor.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, log_expit

from linkcast.arrays import Floats, Ints
from linkcast.forecasting.adaptation import Logits, newton
from linkcast.forecasting.context import conditions
from linkcast.forecasting.learner import Learner, is_informative
from linkcast.forecasting.predictor import TINY, Estimate, Predictor
from linkcast.forecasting.sampling import Sampler

Scorer = Callable[[Ints, Ints, int], Floats]
"""A model's `[draws, pairs]` for sources and destinations, from the events up to a time."""

_KNOTS, _LEAST_RISE = 6, 0.02
_SOURCES, _PAIRS = 600, 16_000
_STACKED_WINDOWS, _STACKED_ROWS, _SLOPE_STD = 4, 6000, 0.3


@dataclass(frozen=True)
class Uncalibrated:
    scorer: Scorer
    time: int

    def estimate(self, src: Ints, dst: Ints, explored: Floats | None = None) -> Estimate:
        draws = self.scorer(src, dst, self.time)
        return Estimate(draws.mean(axis=0), np.ones(len(src)), draws.var(axis=0))


@dataclass(frozen=True)
class Monotone:
    """The strictly increasing map of the scores that comes closest to the predictor's chances.

    It is fitted in the very window that is asked about, so it follows the log's calendar and
    drift, and it doesn't matter which past links the model has memorised.
    """

    scorer: Scorer
    predictor: Predictor

    def estimate(self, src: Ints, dst: Ints, explored: Floats | None = None) -> Estimate:
        (knots, coefficients), draws = self._map, self.scorer(src, dst, self._time)
        every = np.vstack([draws.mean(axis=0), draws])
        logits = (_ramps(every, knots) * coefficients).sum(axis=-1)
        probability = expit(logits[0]).clip(TINY, 1 - TINY)
        active = np.maximum(expit(self.predictor.activity(src).mean), probability)
        return Estimate(probability, active, logits[1:].var(axis=0))

    @property
    def _time(self) -> int:
        return self.predictor.window.cutoff.time

    @cached_property
    def _map(self) -> tuple[Floats, Floats]:
        from scipy.optimize import minimize  # Slow to import, and the default model needs none.

        src, dst, weight, explored = Sampler(self.predictor.window).all_pairs(
            _SOURCES, _PAIRS, self.predictor.context.retrieval
        )
        target = self.predictor.estimate(src, dst, explored).value
        scores = self.scorer(src, dst, self._time).mean(axis=0)
        knots, mass = _knots(scores, weight * target), max(float(weight @ target), TINY)
        design = _ramps(scores, knots)

        def cross_entropy(coefficients: Floats) -> tuple[float, Floats]:
            logits, rises = design @ coefficients, np.append(0, coefficients[1:])
            loss = weight @ ((1 - target) * logits - log_expit(logits)) / mass
            gradient = (weight * (expit(logits) - target)) @ design / mass
            return loss + 1e-4 * rises @ rises, gradient + 2e-4 * rises

        start = np.append(np.log(mass / max(weight.sum(), 1)) - 2, np.full(len(knots), 0.3))
        bounds = [(None, None), *[(_LEAST_RISE, None)] * len(knots)]
        options = {"ftol": 1e-14, "gtol": 1e-8}
        return knots, minimize(cross_entropy, start, jac=True, bounds=bounds, options=options).x


def _knots(scores: Floats, links: Floats) -> Floats:
    """Quantiles of the pairs and of the expected links, whose range is what forecasts show."""
    if not len(scores):
        return np.zeros(1)
    shares = np.linspace(0.02, 0.98, _KNOTS)
    weights = (np.ones(len(scores)), links)
    return np.unique(
        [np.quantile(scores, shares, weights=w, method="inverted_cdf") for w in weights]
    )


def _ramps(scores: Floats, knots: Floats) -> Floats:
    """A constant, ramps between the knots, and a gentle slope that goes on beyond them."""
    scores = scores[..., None].astype(float)
    ramps = ((scores - knots[:-1]) / np.diff(knots)).clip(0, 1)
    slope = np.arcsinh((scores - knots.mean()) / (np.ptp(knots) or 1))
    return np.concatenate([np.ones(scores.shape), ramps, slope], axis=-1)


class Stacking(NamedTuple):
    """What a model's score adds to the predictor's log-odds: `slope * (score - center)`."""

    slope: float = 0.0
    center: float = 0.0

    @classmethod
    def fit(cls, learner: Learner, scorer: Scorer, unseen_after: int | None) -> Self:
        """On the latest windows whose links the model can't have memorised."""
        parts = []
        for start, end in learner.past(learner.labels.origin)[-_STACKED_WINDOWS:]:
            window, context = learner.past_window(start, end), learner.context(start)
            if (unseen_after is None or start >= unseen_after) and is_informative(window):
                rows, src, dst = Sampler(window).link_rows(_STACKED_ROWS, context.retrieval)
                given = conditions(window, context.cut, window.open_exposure)
                logits = learner.processes.link.logits(context.link, rows.inputs, given).mean
                scores = scorer(src, dst, window.cutoff.time).mean(axis=0)
                parts.append([scores, logits + rows.offset, rows.hits])
        scores, logits, hits = np.hstack([np.zeros((3, 0)), *parts])
        if not hits.any():
            return cls()
        center = np.average(scores, weights=expit(logits) * expit(-logits) + TINY)
        spread = scores.std() + TINY
        design = np.column_stack([(scores - center) / spread, np.ones(len(hits))])
        prior = np.diag([_SLOPE_STD**-2, 1.0]), np.zeros(2)
        (slope, _), _ = newton(design, logits, hits, np.ones(len(hits)), *prior, np.zeros(2))
        return cls(float(slope / spread), float(center))


@dataclass(frozen=True)
class Stacked:
    scorer: Scorer
    predictor: Predictor
    stacking: Stacking

    def estimate(self, src: Ints, dst: Ints, explored: Floats | None = None) -> Estimate:
        predictor, (slope, center) = self.predictor, self.stacking
        added = slope * (self.scorer(src, dst, predictor.window.cutoff.time) - center)
        link = predictor.link(src, dst, explored)
        link = Logits(link.mean + added.mean(axis=0), np.hypot(link.spread, added.std(axis=0)))
        return predictor.combined(predictor.activity(src), link)
