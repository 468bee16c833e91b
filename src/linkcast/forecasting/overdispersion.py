"""Overdispersion: how far a pair's true probability may lie from the forecast.

Pairs that look alike differ in ways that the history hasn't shown yet. One window can't reveal
that, but two can: if a pair's chance P varies among look-alikes, those that linked are likelier
to link again, by E[P²] / E[P]. P is modelled as Φ of a Gaussian, whose mean keeps the forecast
as E[P] and whose variance shrinks as the pair and its ends gain history.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri, owens_t

from linkcast.arrays import Floats, Ints
from linkcast.forecasting.labels import is_among
from linkcast.history import Facts

Z90 = float(ndtri(0.95))
MOST_LINKS = 300

_LOG_FACTORS = np.linspace(-4, 1, 11)
"""The factors of `usual_variance` whose likelihood is kept."""
_MOST_VARIANCE = 3.0


def usual_variance(known: Facts) -> Floats:
    """On the probit scale, before a log has shown its own."""
    counts = np.stack([known.count, known.src_count, known.dst_count])
    return 0.05 + 0.3 * ((1.0 + counts) ** -0.5).sum(axis=0)


class Overdispersion(NamedTuple):
    log_likelihood: Floats
    keys: Ints
    """Some links of the last window, which the next will show to recur or not."""
    probability: Floats
    variance: Floats

    @classmethod
    def unknown(cls) -> Self:
        return cls(np.zeros(len(_LOG_FACTORS)), np.zeros(0, np.int64), np.zeros(0), np.zeros(0))

    @property
    def factor(self) -> float:
        """Of `usual_variance`: the posterior's geometric mean, under a log-normal prior."""
        log_posterior = self.log_likelihood - _LOG_FACTORS**2 / 2
        weights = np.exp(log_posterior - log_posterior.max())
        return float(np.exp(weights @ _LOG_FACTORS / weights.sum()))

    def evidence(self, links: Ints) -> Floats:
        """The log-likelihood, once the next window has turned out to hold these pairs' keys."""
        probability = self.probability.clip(1e-6, 1 - 1e-6)
        variance = np.exp(_LOG_FACTORS)[:, None] * self.variance
        both = probability - 2 * owens_t(ndtri(probability), (1 + 2 * variance) ** -0.5)
        again = (both / probability).clip(1e-6, 1 - 1e-6)
        seen = np.log(np.where(is_among(self.keys, links), again, 1 - again)).sum(axis=1)
        return self.log_likelihood + seen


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
