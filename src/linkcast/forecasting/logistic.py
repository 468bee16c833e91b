"""Small logistic regressions with Gaussian priors, which keep them finite on scant data."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from linkcast.arrays import Bools, Floats

_CORRECTION_PRECISION = np.array([1.0, 0.3]) ** -2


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


def fit_correction(
    logits: Floats, labels: Bools, pivot: float, offset: Floats | float, weight: Floats | float
) -> Floats:
    """The shift, and the tilt about `pivot`, that make `logits` promise what happened.

    Returns `[2, 2]`: the two values, then their variances. Newton's method, as it gives those too.
    """
    design, correction = np.column_stack([np.ones(len(logits)), logits - pivot]), np.zeros(2)
    for _ in range(30):
        probability = expit(logits + offset + design @ correction)
        curvature = design.T * (weight * probability * (1 - probability)) @ design
        curvature += np.diag(_CORRECTION_PRECISION)
        gradient = (weight * (labels - probability)) @ design - _CORRECTION_PRECISION * correction
        step = np.linalg.solve(curvature, gradient)
        correction += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-6:
            break
    return np.stack([correction, 1 / np.diag(curvature)])
