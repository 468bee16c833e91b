"""Scoring rules and measures of calibration. An undefined one is NaN."""

import math
from typing import NamedTuple

import numpy as np

from linkcast.arrays import Bools, Floats, Ints
from linkcast.metrics.ranks import mean

_SMALLEST = 1e-15


class Reliability(NamedTuple):
    """The points of a reliability diagram, from the least likely bin to the likeliest."""

    forecast: Floats
    outcome: Floats
    rows: Ints


def brier_skill(probability: Floats, linked: Bools) -> float:
    """The Brier skill score: 1 is perfect, and 0 is as good as the rows' own hit rate."""
    rate = mean(linked)
    if not 0 < rate < 1:
        return math.nan
    return 1 - mean((probability - linked) ** 2) / (rate * (1 - rate))


def log_loss(probability: Floats, linked: Bools) -> float:
    """The mean binary cross-entropy, in nats."""
    likelihood = np.where(linked, probability, 1 - probability.astype(np.float64))
    return mean(-np.log(np.maximum(likelihood, _SMALLEST)))


def reliability(probability: Floats, linked: Bools, bins: int = 10) -> Reliability:
    """A reliability diagram: the mean forecast and the hit rate in `bins` equal-count bins.

    Rows of one probability share their hit rate, so their order decides nothing.
    """
    values, level, sizes = np.unique(probability, return_inverse=True, return_counts=True)
    rates = np.bincount(level, linked, len(values)) / sizes
    bin_of_row = np.arange(len(level)) * min(bins, len(level)) // max(len(level), 1)
    rows = np.bincount(bin_of_row)
    forecast, outcome = (np.bincount(bin_of_row, x.repeat(sizes)) / rows for x in (values, rates))
    return Reliability(forecast, outcome, rows)


def calibration_error(probability: Floats, linked: Bools, bins: int = 10) -> float:
    """The expected calibration error over equal-count bins, divided by the hit rate."""
    if not linked.any():
        return math.nan
    forecast, outcome, _ = reliability(probability, linked, bins)
    return mean(np.abs(forecast - outcome)) / mean(linked)


def calibration_noise(probability: Floats, bins: int = 10) -> float:
    """About the calibration error that chance gives a forecast whose every number is right."""
    from scipy.special import bdtr

    if not probability.any():
        return math.nan
    forecast, _, rows = reliability(probability, np.zeros(len(probability), bool), bins)
    below = np.floor(rows * forecast).clip(max=rows - 1)
    just_above = bdtr(below + 1, rows, forecast) - bdtr(below, rows, forecast)
    gaps = 2 * (below + 1) * (1 - forecast) * just_above  # De Moivre's mean deviation.
    return mean(gaps / rows) / mean(probability)
