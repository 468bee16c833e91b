"""Intervals for a count of links: chance, idle sources, and a level that all pairs share."""

import numpy as np
from scipy.special import nbdtrik, ndtri

from linkcast.arrays import Bools, Floats, Ints
from linkcast.forecasting.context import Levels
from linkcast.forecasting.predictor import TINY, Estimate

_PRIOR_WINDOWS, _MEMORY = 2.0, 0.8
"""What z's own spread is worth beside past windows' errors, and how fast those fade."""
_TAILS = np.array([1.5, 1.0])
"""Factors of the level's variance, downward and upward: more logs collapse than explode."""
_MOST_VARIANCE = 2.0
"""With more, a count is so skewed that even its 95% point falls toward 0."""


def level_variance(levels: Levels, sensitivity: Floats, prior: float) -> float:
    """Of a quantity that moves by `sensitivity` for a unit of each level."""
    weights = _MEMORY ** np.arange(len(levels.errors))[::-1]
    seen = float(weights @ ((levels.errors @ sensitivity) ** 2 - levels.noise @ sensitivity**2))
    return float((_PRIOR_WINDOWS * prior + max(seen, 0)) / (_PRIOR_WINDOWS + weights.sum()))


def expected_count(
    src: Ints, weight: Floats, estimate: Estimate, repeats: Bools, levels: Levels, horizons: float
) -> tuple[float, float, float]:
    """The mean of the weighted count of links among some pairs, and its 90% interval."""
    probability, active = estimate.value, estimate.active.clip(TINY)
    if not (mean := float(weight @ probability)):
        return 0.0, 0.0, 0.0
    share, unchosen = weight * probability / mean, 1 - np.minimum(probability / active, 1)
    idle = np.bincount(src + 1, mean * share * np.sqrt(1 / active - 1))
    sensitivity = np.append(share @ (1 - active), np.bincount(repeats, share * unchosen, 2))
    prior = float(share @ (np.sqrt(estimate.variance) * (1 - probability))) ** 2
    drift = level_variance(levels, sensitivity, prior) * max(horizons, 1) ** 0.5
    shared = mean**2 * np.expm1(np.minimum(_TAILS * drift, _MOST_VARIANCE))
    down, up = mean * (share @ unchosen) + idle @ idle + shared
    low, high = _quantile(mean, down, 0.05), _quantile(mean, up, 0.95)
    return mean, min(low, mean), max(min(high, float(weight.sum())), mean)


def _quantile(mean: float, variance: float, share: float) -> float:
    """Of a negative binomial, or of a Gaussian where the count varies too little for one."""
    if variance <= mean * 1.001:
        return max(round(mean + ndtri(share) * variance**0.5), 0)
    exact = nbdtrik(share, mean**2 / (variance - mean), mean / variance)
    return abs(float(np.ceil(exact - 1e-3)))
