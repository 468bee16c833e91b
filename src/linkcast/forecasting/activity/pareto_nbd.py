"""The Pareto/NBD model of Schmittlein, Morrison and Colombo: buy until you lapse.

From its first occasion on, a node has further ones as a Poisson process, until it lapses for good
after an exponential lifetime. Across nodes, the rate and the hazard are each gamma distributed.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, exprel, gammaln

from linkcast.arrays import Floats

_LOG_SPREAD, _LOG_BOUND = 3.0, 8.0
"""Of the parameters' log-normal prior, which keeps them finite where nobody lapses."""
_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_TINY = 1e-300


class Lives(NamedTuple):
    """The sufficient statistics of each node. Times count from its first occasion."""

    repeats: Floats
    last: Floats
    age: Floats


class ParetoNBD(NamedTuple):
    """The shape and rate of each gamma distribution: r, alpha, s and beta in the literature."""

    shape: float
    rate: float
    lapse_shape: float
    lapse_rate: float

    @classmethod
    def fit(cls, lives: Lives) -> Self:
        """The posterior's mode."""
        from scipy.optimize import minimize

        distinct, copies = np.unique(lives, axis=1, return_counts=True)

        def loss(logs: Floats) -> float:
            likelihood = cls(*np.exp(logs)).log_likelihood(Lives(*distinct))
            return float(logs @ logs / (2 * _LOG_SPREAD**2) - copies @ likelihood)

        bounds = [(-_LOG_BOUND, _LOG_BOUND)] * len(cls._fields)
        return cls(*np.exp(minimize(loss, np.zeros(len(bounds)), bounds=bounds).x))

    def log_likelihood(self, lives: Lives) -> Floats:
        r, alpha, s, beta = self
        shared = gammaln(r + lives.repeats) - gammaln(r) + r * np.log(alpha) + s * np.log(beta)
        return shared + np.logaddexp(*self._alive_or_lapsed(lives))

    def expected(self, lives: Lives, length: float) -> Floats:
        """Each node's occasions in the next `length` of time."""
        r, alpha, s, beta = self
        alive = expit(np.subtract(*self._alive_or_lapsed(lives)))
        growth = np.log1p(length / (beta + lives.age))
        time_alive = (beta + lives.age) * growth * exprel((1 - s) * growth)
        return alive * (r + lives.repeats) / (alpha + lives.age) * time_alive

    def _alive_or_lapsed(self, lives: Lives) -> tuple[Floats, Floats]:
        """The likelihood's two terms, as logarithms. The second integrates over the lapse's time.

        The quadrature is in the quantiles of the integrand's steep factor, and dense near the last
        occasion. The closed form's hypergeometric function overflows for busy nodes.
        """
        r, alpha, s, beta = self
        shape, start, end = r + lives.repeats, alpha + lives.last, alpha + lives.age
        alive = -shape * np.log(end) - s * np.log(beta + lives.age)
        mass, points = -np.expm1(shape * np.log(start / end)), (_POINTS + 1) / 2
        at = start[:, None] * (1 - mass[:, None] * points**2) ** (-1 / shape[:, None])
        mean = (at * (at - alpha + beta) ** (-s - 1)) @ (points * _WEIGHTS)
        return alive, np.log(s * mass / shape * mean + _TINY) - shape * np.log(start)
