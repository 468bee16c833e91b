"""The level of the whole graph in the coming window, from the levels of past ones."""

from typing import NamedTuple

import numpy as np

from linkcast.arrays import Floats

_MEMORY = 2.0
"""In horizons: a window this much older counts for 1/e as much."""
_WANDER = 0.15
"""How far a level typically strays from one window to the next, before the log says otherwise."""
_PRIOR_WINDOWS = 2.0
_ERROR_MEMORY = 8.0


class Drift(NamedTuple):
    levels: Floats
    """`[LEVELS]`: the shifts of log-odds to expect."""
    errors: Floats
    """`[windows, LEVELS]`: how wrong this same estimate was for past windows."""
    weights: Floats
    """`[windows]`: how much each error counts; less if it is old or overlaps others."""

    def variance(self, sensitivity: Floats) -> float:
        """Of a quantity that changes by `sensitivity` for a unit of each level."""
        prior = (2 * _WANDER * sensitivity.max()) ** 2
        seen = self.weights @ (self.errors @ sensitivity) ** 2
        return float((_PRIOR_WINDOWS * prior + seen) / (_PRIOR_WINDOWS + self.weights.sum()))


def estimate_drift(cuts: Floats, measured: Floats) -> Drift:
    """`cuts` ascend, in horizons, and `measured[i]` holds window i's levels and their variances."""
    judged = [i for i, cut in enumerate(cuts) if cut - cuts[0] >= 1]
    complete = [cuts <= cuts[i] - 1 for i in judged]
    errors = [
        measured[i, 0] - _level(cuts[c], measured[c]) for i, c in zip(judged, complete, strict=True)
    ]
    overlap = np.minimum(np.diff(cuts, prepend=-np.inf), 1)
    weights = (overlap * np.exp((cuts - cuts[-1]) / _ERROR_MEMORY))[judged]
    return Drift(_level(cuts, measured), np.reshape(errors, (-1, measured.shape[-1])), weights)


def _level(cuts: Floats, measured: Floats) -> Floats:
    levels, variances = measured[:, 0], measured[:, 1]
    weights = np.exp((cuts - cuts[-1]) / _MEMORY)[:, None] / (variances + _WANDER**2)
    return (weights * levels).sum(axis=0) / weights.sum(axis=0)
