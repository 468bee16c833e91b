"""The levels of the whole graph in the coming window, from the levels of past ones.

Time is in horizons here. A level is a shift and a tilt of log-odds: see `odds.py`.
"""

from typing import NamedTuple

import numpy as np

from linkcast.arrays import Floats
from linkcast.forecasting.signs import SIGNS

_MEMORY, _TREND_MEMORY, _ERROR_MEMORY = 1.25, 6.0, 4.0
"""A window this much older counts for 1/e as much."""
_WANDER = np.array([0.15, 0.05])
"""How far a shift and a tilt stray from window to window, even if measured exactly."""
_PRIOR_ERROR, _PRIOR_WINDOWS = 0.3, 1.5
"""The error to expect of a shift before the log has shown any, and what that guess is worth."""
_PRIOR_SHIFTS = np.array(
    [
        [0.4, 0.2, 0.2],
        [0.9, 0.25, 0.35],
        [-0.3, -0.1, -0.1],
        [-0.3, -0.3, -0.1],
    ]
)
"""`[signs, kinds]`: the shift to expect for a unit of each of `SIGNS`."""
_PRIOR_PRECISION = np.diag([2.0, 1.0, 1.0, 3.0])
_SWAY_ERROR = 0.5
"""The share of the signs' effect by which it may be wrong."""
_WHOLE = 1 - 1e-9
"""One horizon, less rounding."""


class Drift(NamedTuple):
    levels: Floats
    """`[kinds, 2]`: what to expect in the coming window."""
    sway: Floats
    """`[kinds, 2]`: the part of that which is due to the signs being other than usual."""
    errors: Floats
    """`[windows, kinds, 2]`: how wrong this same estimate was for past windows."""
    weights: Floats
    """`[windows]`: how much each error counts; less if it is old or overlaps others."""

    def variance(self, sensitivity: Floats) -> float:
        """Of a quantity that changes by `sensitivity[kinds, 2]` for a unit of each level."""
        prior = (_PRIOR_ERROR * sensitivity[:, 0].max()) ** 2
        seen = self.weights @ np.tensordot(self.errors, sensitivity) ** 2
        usual = (_PRIOR_WINDOWS * prior + seen) / (_PRIOR_WINDOWS + self.weights.sum())
        return float(usual + (_SWAY_ERROR * np.tensordot(self.sway, sensitivity)) ** 2)


class Course(NamedTuple):
    """What past windows say, before the coming one's signs are known."""

    usual: Drift
    """With signs as they have been on average."""
    usual_signs: Floats
    effects: Floats
    """`[signs, kinds, 2]`"""

    @classmethod
    def of(cls, cuts: Floats, measured: Floats, signs: Floats) -> "Course":
        """`cuts` ascend, and `measured[i]` holds window i's levels, then their variances."""
        overlap = np.minimum(np.diff(cuts, prepend=-np.inf), 1)
        unusual = signs - signs.mean(axis=0)
        effects, steady = _effects(unusual, measured[:, 0], overlap), measured.copy()
        steady[:, 0] -= np.tensordot(unusual, effects, 1)
        judged = [i for i, cut in enumerate(cuts) if cuts[0] <= cut - _WHOLE]
        complete = [cuts <= cuts[i] - _WHOLE for i in judged]
        levels = _next(cuts, steady)
        guesses = np.reshape([_next(cuts[c], steady[c]) for c in complete], (-1, *levels.shape))
        errors = steady[judged, 0] - guesses
        weights = (overlap * np.exp((cuts - cuts[-1]) / _ERROR_MEMORY))[judged]
        return cls(Drift(levels, 0 * levels, errors, weights), signs.mean(axis=0), effects)

    def given(self, signs: Floats) -> Drift:
        sway = np.tensordot(signs - self.usual_signs, self.effects, 1)
        return self.usual._replace(levels=self.usual.levels + sway, sway=sway)


def _effects(signs: Floats, levels: Floats, weights: Floats) -> Floats:
    """A regression with a prior: a log that slows stays slow, unless it has often come back."""
    prior = np.stack([_PRIOR_SHIFTS, 0 * _PRIOR_SHIFTS], -1).reshape(len(SIGNS), -1)
    seen = (weights * signs.T) @ (levels - levels.mean(axis=0)).reshape(len(levels), -1)
    precision = _PRIOR_PRECISION + (weights * signs.T) @ signs
    effects = np.linalg.solve(precision, _PRIOR_PRECISION @ prior + seen)
    return effects.reshape(-1, *levels.shape[1:])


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
