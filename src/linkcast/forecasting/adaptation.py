"""Adapting a shipped network to one log, a window at a time.

Two things carry what past windows showed: the neural process's state, which gives z, and a
Bayesian logistic regression on the network's inputs and hidden units. The regression is updated by
Newton steps, and kept as its Laplace approximation, in which older windows fade.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from linkcast.arrays import Floats
from linkcast.forecasting.network import GROUPS, Network, rungs
from linkcast.forecasting.sampling import Rows
from linkcast.forecasting.window import Inputs
from linkcast.memo import Memo

_NEWTON_STEPS, _HALVINGS, _CLOSE_ENOUGH = 8, 10, 0.5
_MOST_ELAPSED = 4.0
_USUAL_HITS, _MOST_LOOSENED = 800, 2.5


class Prior(NamedTuple):
    """Standard deviations of the regression, in log-odds for one spread of a column."""

    weights: float = 0.12
    own_weights: float = 0.15
    level: float = 0.2
    window_level: float = 0.12
    """Each window has a level of its own, so that a busy one teaches nothing about the features."""
    memory: float = 0.85
    """How much a window counts beside the next."""


class Posterior(NamedTuple):
    """What one network has learned from a log's past windows."""

    state: Floats
    """The GRU's."""
    precision: Floats
    information: Floats
    """The natural parameters of the windows' likelihood."""
    coefficients: Floats


class Conditions(NamedTuple):
    """What holds for all rows of a window."""

    covariates: Floats
    elapsed: float
    """Horizons since the cut-off of the last window that was read."""
    exposure: float


class Logits(NamedTuple):
    """Log-odds, one for each row."""

    mean: Floats
    spread: Floats
    """The standard deviation that z gives it."""


@dataclass(frozen=True)
class Process:
    """One network, and how it adapts. Without `latent`, z stays at its prior."""

    network: Network
    prior: Prior
    latent: bool = True
    own_priors: tuple[tuple[float, float], ...] = ()
    """The prior mean and standard deviation of the first few own features' weights."""

    def start(self, own_features: int) -> Posterior:
        size = len(self._standard[0]) + own_features + GROUPS
        state = np.zeros(self.network.weights["ode.bias"].shape, np.float32)
        return Posterior(
            state, np.zeros((size, size), np.float32), *np.zeros((2, size), np.float32)
        )

    def logits(self, posterior: Posterior, inputs: Inputs, conditions: Conditions) -> Logits:
        hidden, context_free, shift = self._encode(inputs, conditions)
        latent = self._latent(posterior.state, hidden, conditions.elapsed)
        (center, scale), shipped = self._standard, len(self._standard[0])
        slopes, own = posterior.coefficients[:shipped] / scale, posterior.coefficients[shipped:]
        features = inputs.features.shape[1]
        mean = inputs.features @ slopes[:features] + hidden @ slopes[features:-1]
        mean += (1 + slopes[-1]) * context_free + shift + latent.mean - center @ slopes
        return Logits(
            mean + inputs.own_features @ own[:-GROUPS] + own[-GROUPS:][inputs.group], latent.spread
        )

    def update(
        self, posterior: Posterior, rows: Rows, conditions: Conditions
    ) -> tuple[Posterior, Floats, Floats]:
        """The posterior after one more window, and its rows' log-odds before and after."""
        inputs, network = rows.inputs, self.network
        hidden, context_free, shift = self._encode(inputs, conditions)
        groups = np.eye(GROUPS, dtype=np.float32)[inputs.group]
        shipped = np.hstack([inputs.features, hidden, context_free[:, None]])
        shipped -= self._standard[0]
        shipped /= self._standard[1]
        design = np.hstack([shipped, inputs.own_features, groups, groups])
        free, state = context_free + shift, posterior.state
        before = free + self._latent(state, hidden, conditions.elapsed).mean
        before += design[:, :-GROUPS] @ posterior.coefficients
        if self.latent:
            logits, hits, trials = np.array(
                [free + rows.offset, rows.hits, rows.trials], np.float32
            )
            summary = network.summary(hidden, logits, hits, trials, groups, conditions.covariates)
            state = network.read(state, summary)
        # The regression learns what z can't explain even in hindsight, so nothing counts twice.
        explained = free + self._latent(state, hidden, 0).mean
        regression = self._regress(posterior, design, explained + rows.offset, rows)
        after = explained + design[:, :-GROUPS] @ regression[-1]
        return Posterior(state, *regression), before, after

    def _encode(self, inputs: Inputs, conditions: Conditions) -> tuple[Floats, Floats, Any]:
        network = self.network
        hidden = network.encode(inputs.features, conditions.covariates)
        climbed = rungs(conditions.exposure)
        shift = network.horizon_shift(hidden, climbed) if climbed.any() else 0
        shift += inputs.own_features[:, : len(self.own_priors)] @ self._own_prior[0]
        return hidden, network.context_free(inputs.features, hidden), shift

    def _latent(self, state: Floats, hidden: Floats, elapsed: float) -> Logits:
        passed = np.float32(min(elapsed, _MOST_ELAPSED) * self.latent)

        def mean_and_axes() -> Floats:
            mean, spread = self.network.latent(self.network.evolve(state, passed))
            return np.vstack([mean, np.diag(spread)])

        z = self._latents.make((state.tobytes(), passed), mean_and_axes)
        shifts = self.network.latent_shift(hidden, z)
        return Logits(shifts[0], np.sqrt(np.einsum("ij,ij->j", shifts[1:], shifts[1:])))

    def _regress(
        self, posterior: Posterior, design: Floats, offset: Floats, rows: Rows
    ) -> tuple[Floats, Floats, Floats]:
        """The last `GROUPS` columns are this window's own levels, which are integrated out."""
        prior, own = self.prior, design.shape[1] - len(self._standard[0]) - 2 * GROUPS
        hits, trials = rows.weight * rows.hits, rows.weight * rows.trials
        # A few logs differ widely from the pretraining ones, which only many links can show.
        loosened = prior.weights * np.clip(np.sqrt(hits.sum() / _USUAL_HITS), 1, _MOST_LOOSENED)
        sizes = [len(self._standard[0]), own, GROUPS, GROUPS]
        deviations = np.repeat([loosened, *prior[1:4]], sizes)
        deviations[len(self._standard[0]) :][: len(self.own_priors)] = self._own_prior[1]
        ridge = np.diag(deviations**-2.0)
        precision = np.pad(prior.memory * posterior.precision, (0, GROUPS)) + ridge
        information = np.pad(prior.memory * posterior.information, (0, GROUPS))
        mode, curvature = newton(design, offset, hits, trials, precision, information,
                                 np.pad(posterior.coefficients, (0, GROUPS)))  # fmt: skip
        kept, dropped = slice(-GROUPS), slice(-GROUPS, None)
        between = curvature[kept, dropped]
        marginal = curvature[kept, kept] - between @ np.linalg.solve(
            curvature[dropped, dropped], between.T
        )
        results = marginal - ridge[kept, kept], marginal @ mode[kept], mode[kept]
        return tuple(part.astype(np.float32) for part in results)  # type: ignore[return-value]

    @cached_property
    def _latents(self) -> Memo:
        return Memo(4)

    @cached_property
    def _own_prior(self) -> Floats:
        return np.array(self.own_priors, np.float32).reshape(-1, 2).T.copy()

    @cached_property
    def _standard(self) -> tuple[Floats, Floats]:
        """The mean and spread, in pretraining, of the inputs, the hidden units and the logit."""
        return self.network.weights["center"], self.network.weights["scale"]


def newton(
    design: Floats, offset: Floats, hits: Floats, trials: Floats,
    precision: Floats, information: Floats, start: Floats,
) -> tuple[Floats, Floats]:  # fmt: skip
    """The mode of a binomial regression under a Gaussian prior, and the curvature there.

    Where links are rare a full step may overshoot, so each is halved until the loss falls.
    """

    def loss(logits: Floats, at: Floats) -> float:
        surprise = trials @ np.logaddexp(0, logits) - hits @ logits
        return float(surprise + at @ (precision @ at / 2 - information))

    mode, kind = start.astype(np.float64), design.dtype
    logits = (design @ mode.astype(kind) + offset).astype(np.float64)
    least = loss(logits, mode)
    for _ in range(_NEWTON_STEPS):
        chance = expit(logits)
        weighted = design * np.sqrt(trials * chance * (1 - chance)).astype(kind)[:, None]
        curvature = weighted.T @ weighted + precision
        gradient = (hits - trials * chance).astype(kind) @ design + information - precision @ mode
        step = np.linalg.solve(curvature, gradient)
        moved = design @ step.astype(kind)
        for size in 0.5 ** np.arange(_HALVINGS):
            if (tried := loss(logits + size * moved, mode + size * step)) <= least:
                mode, logits, least = mode + size * step, logits + size * moved, tried
                break
        if step @ gradient < _CLOSE_ENOUGH + 1e-3 * len(design) * (size == 1):
            break
    return mode, curvature
