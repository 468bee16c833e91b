"""How far a pair's true probability may lie from the forecast.

Pairs that look alike differ in ways that the history hasn't shown yet. One window can't reveal
that, but two can: if a pair's chance P varies among look-alikes, those that linked are likelier
to link again, by E[P²] / E[P]. P is modelled as Φ of a Gaussian, whose mean keeps the forecast
as E[P] and whose variance shrinks as the pair and its ends gain history.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr, ndtri, owens_t

from linkcast.arrays import Bools, Floats
from linkcast.history import Facts

Z90 = float(ndtri(0.95))
PRIOR_SPREAD = np.array([0.05, 0.3, 0.3, 0.3])

_PRIOR_LOG_STD = 1.0
_MOST_VARIANCE = 3.0


def ignorance(known: Facts) -> Floats:
    """`[pairs, 4]`: a constant, and how little is known of the pair and of each end."""
    counts = np.column_stack(
        [np.zeros_like(known.count), known.count, known.src_count, known.dst_count]
    )
    return (1.0 + counts) ** -0.5


def fit_spread(probability: Floats, unknowns: Floats, linked_again: Bools) -> Floats:
    """The variance that each column of `ignorance` adds, from pairs that linked in a window."""
    probit = ndtri(probability)

    def surprise(logs: Floats) -> float:
        both = probability - 2 * owens_t(probit, (1 + 2 * unknowns @ np.exp(logs)) ** -0.5)
        again = (both / probability).clip(1e-6, 1 - 1e-6)
        prior = np.square((logs - np.log(PRIOR_SPREAD)) / _PRIOR_LOG_STD).sum() / 2
        return float(prior - np.log(np.where(linked_again, again, 1 - again)).sum())

    bounds = [(-7, 0)] * len(PRIOR_SPREAD)
    return np.exp(minimize(surprise, np.log(PRIOR_SPREAD), method="L-BFGS-B", bounds=bounds).x)


def interval(
    probability: Floats, variance: Floats, logit_variance: Floats
) -> tuple[Floats, Floats]:
    """The 5% and 95% points of P. `variance` is on the probit scale."""
    probit = ndtri(probability)
    probit_per_logit = probability * (1 - probability) * np.sqrt(2 * np.pi) * np.exp(probit**2 / 2)
    variance = np.minimum(variance + logit_variance * probit_per_logit**2, _MOST_VARIANCE)
    share = np.sqrt(variance / (1 + variance))

    def bound(side: int) -> Floats:
        # Toward 1/2, too skewed a P would have its quantile turn back, even past its mean.
        spread = np.where(
            side * probit < 0, np.minimum(share, Z90 / np.abs(probit).clip(Z90)), share
        )
        return ndtr((probit + side * Z90 * spread) / np.sqrt(1 - spread**2))

    return np.minimum(bound(-1), probability), np.maximum(bound(1), probability)
