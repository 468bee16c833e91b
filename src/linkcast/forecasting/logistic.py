"""Small logistic regressions with Gaussian priors, which keep them finite on scant data."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from linkcast.arrays import Bools, Floats


def fit_logistic(
    design: Floats,
    labels: Bools,
    prior_mean: Floats,
    prior_std: Floats,
    offset: Floats | float = 0.0,
    weight: Floats | float = 1.0,
    lowest: Floats | float = -np.inf,
) -> Floats:
    """The most probable coefficients of `design`'s columns, none below `lowest`."""
    design, sign, scale = design.astype(np.float64), 2.0 * labels - 1, max(labels.sum(), 1)

    def objective(coefficients: Floats) -> tuple[float, Floats]:
        margin = sign * (design @ coefficients + offset)
        surprise = (coefficients - prior_mean) / prior_std
        loss = surprise @ surprise / 2 - (weight * log_expit(margin)).sum()
        gradient = surprise / prior_std - (weight * sign * expit(-margin)) @ design
        return loss / scale, gradient / scale

    bounds = [(low, None) for low in np.broadcast_to(lowest, len(prior_mean))]
    options = {"maxiter": 200, "ftol": 1e-8}
    return minimize(
        objective, prior_mean, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x


def fit_shift(logits: Floats, labels: Bools, weight: Floats | float = 1.0) -> tuple[float, float]:
    """The shift of `logits` that makes them promise what happened, and its variance.

    Its prior is standard normal, so a window without rows or links gives a finite answer.
    """
    shift, information = 0.0, 1.0
    for _ in range(30):
        probability = expit(logits + shift)
        information = 1 + float((weight * probability * (1 - probability)).sum())
        step = (float((weight * (labels - probability)).sum()) - shift) / information
        shift += min(max(step, -1.0), 1.0)
        if abs(step) < 1e-6:
            break
    return shift, 1 / information
