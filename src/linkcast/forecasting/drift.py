"""The levels of the whole graph in the coming window, from the levels of past ones.

Time is in horizons here. A level is a shift and a tilt of log-odds: see `odds.py`.
"""

import math
from typing import NamedTuple

import numpy as np

from linkcast.arrays import Floats
from linkcast.history import History

_MEMORY, _TREND_MEMORY, _ERROR_MEMORY = 2.0, 6.0, 8.0
"""A window this much older counts for 1/e as much."""
_WANDER = np.array([0.15, 0.05])
"""How far a shift and a tilt stray from window to window, even if measured exactly."""
_PRIOR_ERROR, _PRIOR_WINDOWS = 0.3, 1.5
"""The error to expect of a shift before the log has shown any, and what that guess is worth."""
_PACE_PRIOR, _PACE_PRIOR_WEIGHT = np.array([[0.5, 0], [0.25, 0], [0.25, 0]]), 1.0
_CALM = 2
"""Events added to both sides of a ratio of counts."""
_WHOLE = 1 - 1e-9
"""One horizon, less rounding."""


class Drift(NamedTuple):
    steady: Floats
    """`[kinds, 2]`: the levels to expect at an even pace."""
    effect: Floats
    """`[kinds, 2]`: what a unit of `pace` adds to them."""
    errors: Floats
    """`[windows, kinds, 2]`: how wrong this same estimate was for past windows."""
    weights: Floats
    """`[windows]`: how much each error counts; less if it is old or overlaps others."""

    def levels(self, pace: float) -> Floats:
        return self.steady + pace * self.effect

    def variance(self, sensitivity: Floats) -> float:
        """Of a quantity that changes by `sensitivity[kinds, 2]` for a unit of each level."""
        prior = (_PRIOR_ERROR * sensitivity[:, 0].max()) ** 2
        seen = self.weights @ np.tensordot(self.errors, sensitivity) ** 2
        return float((_PRIOR_WINDOWS * prior + seen) / (_PRIOR_WINDOWS + self.weights.sum()))


def pace(history: History, time: int, horizon: int) -> float:
    """The logarithm of how much busier the horizon up to `time` was in its second half."""
    start, middle, end = history.count_before(
        [time - horizon + 1, time - horizon // 2 + 1, time + 1]
    )
    return math.log((end - middle + _CALM) / ((end - start) / 2 + _CALM))


def estimate_drift(cuts: Floats, measured: Floats, paces: Floats) -> Drift:
    """`cuts` ascend, and `measured[i]` holds window i's levels, then their variances."""
    overlap = np.minimum(np.diff(cuts, prepend=-np.inf), 1)
    effect = _effect_of_pace(paces, measured[:, 0], overlap)
    steady = measured.copy()
    steady[:, 0] -= paces[:, None, None] * effect
    judged = [i for i, cut in enumerate(cuts) if cuts[0] <= cut - _WHOLE]
    complete = [cuts <= cuts[i] - _WHOLE for i in judged]
    errors = [
        steady[i, 0] - _next(cuts[c], steady[c]) for i, c in zip(judged, complete, strict=True)
    ]
    return Drift(
        _next(cuts, steady),
        effect,
        np.reshape(errors, (-1, *effect.shape)),
        (overlap * np.exp((cuts - cuts[-1]) / _ERROR_MEMORY))[judged],
    )


def _effect_of_pace(paces: Floats, levels: Floats, weights: Floats) -> Floats:
    """A slowing log is presumed to stay slow, unless it has often paused and come back."""
    run = paces - paces.mean()
    seen = np.tensordot(weights * run, levels - levels.mean(axis=0), 1)
    return (_PACE_PRIOR_WEIGHT * _PACE_PRIOR + seen * [1, 0]) / (
        _PACE_PRIOR_WEIGHT + weights @ run**2
    )


def _next(cuts: Floats, measured: Floats) -> Floats:
    """A recent mean. Shifts also follow their trend, as far as a line has explained them."""
    time, levels = (cuts - cuts[-1])[:, None, None], measured[:, 0]

    def mean(values: Floats, memory: float) -> Floats:
        weights = np.exp(time / memory) / (measured[:, 1] + _WANDER**2)
        return (weights * values).sum(axis=0) / weights.sum(axis=0)

    run, rise = (values - mean(values, _TREND_MEMORY) for values in (time, levels))
    covariance = mean(run * rise, _TREND_MEMORY)
    # Overlapping windows lie on a line by themselves, so a short run must not count as a trend.
    slope = covariance / (mean(run**2, _TREND_MEMORY) + 0.5)
    explained = slope * covariance / (mean(rise**2, _TREND_MEMORY) + 1e-3)
    return mean(levels, _MEMORY) + explained * slope * (1 - mean(time, _MEMORY)) * [1, 0]
