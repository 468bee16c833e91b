"""The levels of the whole graph in the coming window, from the levels of past ones.

Time is in horizons here. A level is a shift and a tilt of log-odds: see `odds.py`.
"""

from typing import NamedTuple

import numpy as np

from linkcast.arrays import Floats

_MEMORY, _TREND_MEMORY, _ERROR_MEMORY = 2.0, 6.0, 8.0
"""A window this much older counts for 1/e as much."""
_WANDER = np.array([0.15, 0.05])
"""How far a shift and a tilt stray from window to window, even if measured exactly."""
_PRIOR_ERROR, _PRIOR_WINDOWS = 0.3, 1.5
"""The error to expect of a shift before the log has shown any, and what that guess is worth."""
_WHOLE = 1 - 1e-9
"""One horizon, less rounding."""


class Drift(NamedTuple):
    levels: Floats
    """`[kinds, 2]`: what to expect."""
    errors: Floats
    """`[windows, kinds, 2]`: how wrong this same estimate was for past windows."""
    weights: Floats
    """`[windows]`: how much each error counts; less if it is old or overlaps others."""

    def variance(self, sensitivity: Floats) -> float:
        """Of a quantity that changes by `sensitivity[kinds, 2]` for a unit of each level."""
        prior = (_PRIOR_ERROR * sensitivity[:, 0].max()) ** 2
        seen = self.weights @ np.tensordot(self.errors, sensitivity) ** 2
        return float((_PRIOR_WINDOWS * prior + seen) / (_PRIOR_WINDOWS + self.weights.sum()))


def estimate_drift(cuts: Floats, measured: Floats) -> Drift:
    """`cuts` ascend, and `measured[i]` holds window i's levels, then their variances."""
    judged = [i for i, cut in enumerate(cuts) if cuts[0] <= cut - _WHOLE]
    complete = [cuts <= cuts[i] - _WHOLE for i in judged]
    errors = [
        measured[i, 0] - _next(cuts[c], measured[c]) for i, c in zip(judged, complete, strict=True)
    ]
    overlap = np.minimum(np.diff(cuts, prepend=-np.inf), 1)
    weights = (overlap * np.exp((cuts - cuts[-1]) / _ERROR_MEMORY))[judged]
    return Drift(_next(cuts, measured), np.reshape(errors, (-1, *measured.shape[2:])), weights)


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
