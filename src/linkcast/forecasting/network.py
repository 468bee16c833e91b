"""The neural process: GSNOP over windows, written once for NumPy and for torch.

An MLP encodes each row. A past window is summarised by its residuals, a GRU reads the summaries
in order, and an ODE carries its state on to the window that is forecast. That gives a Gaussian z,
which moves the weights of the last layer. Leading axes of every argument are batch axes.
"""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from linkcast.arrays import Floats

Array = Any
"""Of the library that the weights are in."""

GROUPS = 2
LADDER = np.array([-np.inf, -3, -2, -1, 0, 1, 2, 3, np.inf])
"""Log-odds are piecewise linear and increasing in log₂ exposure, with these knots."""

_SUMMARY_SCALARS = 3 * GROUPS
_ODE_STEPS = 2
_LEAST_EXPOSURE = 1e-9


def shapes(features: int, covariates: int, widths: tuple[int, int]) -> dict[str, tuple[int, int]]:
    """The inputs and outputs of each linear layer."""
    (first, hidden), state, latent = widths, 32, 12
    return {
        "first": (features, first),
        "covariates": (covariates, first),
        "second": (first, hidden),
        "logit": (hidden, 1),
        "direct": (features, 1),
        "ladder": (hidden, len(LADDER) - 1),
        "loadings": (latent, hidden + 1),
        "summary": (2 * hidden + _SUMMARY_SCALARS + covariates, state),
        "gates": (2 * state, 2 * state),
        "candidate": (2 * state, state),
        "ode": (state, state),
        "mean": (state, latent),
        "spread": (state, latent),
    }


@lru_cache(64)
def rungs(exposure: float) -> Floats:
    """How far, and which way, each segment of the `LADDER` is climbed from one horizon to this."""
    climbed = np.clip(round(math.log2(max(exposure, _LEAST_EXPOSURE)), 6), LADDER[:-1], LADDER[1:])
    return (climbed - np.clip(0, LADDER[:-1], LADDER[1:])).astype(np.float32)


@dataclass(frozen=True)
class Network:
    weights: Mapping[str, Array]

    @property
    def xp(self) -> Any:
        """The weights' library."""
        return np if isinstance(self.weights["ode.bias"], np.ndarray) else sys.modules["torch"]

    def encode(self, features: Array, covariates: Array) -> Array:
        """`[rows, hidden]`"""
        first = features @ self.weights["first.weight"]
        first += (self._layer("covariates", covariates) + self.weights["first.bias"])[..., None, :]
        return self._relu(self._layer("second", self._relu(first)))

    def context_free(self, features: Array, hidden: Array) -> Array:
        """`[rows]`: the log-odds for one average horizon, before any past window is read."""
        return (self._layer("logit", hidden) + self._layer("direct", features))[..., 0]

    def horizon_shift(self, hidden: Array, rungs: Array) -> Array:
        """`[rows]`"""
        return (self._softplus(self._layer("ladder", hidden)) @ rungs[..., None])[..., 0]

    def latent_shift(self, hidden: Array, z: Array) -> Array:
        """`[draws, rows]`, from `z[draws, latent]`."""
        moved = z @ self.weights["loadings.weight"]
        return moved[..., :-1] @ hidden.mT + moved[..., -1:]

    def summary(
        self, hidden: Array, logits: Array, hits: Array, trials: Array, groups: Array,
        covariates: Array,
    ) -> Array:  # fmt: skip
        """What a window's outcomes say against `logits`. `groups` is `[rows, GROUPS]`, one-hot."""
        xp, chance = self.xp, self.sigmoid(logits)
        residual, variance = hits - trials * chance, trials * chance * (1 - chance)
        by_row = xp.stack([residual, variance, hits, trials * chance], axis=-2)
        missed, information, seen, expected = xp.moveaxis(by_row @ groups, -2, 0)
        moments = by_row @ hidden
        parts = [
            moments[..., 0, :] / (information.sum(axis=-1)[..., None] + 3),
            moments[..., 2, :] / (seen.sum(axis=-1)[..., None] + 1),
            xp.tanh(missed / (information + 1) / 2) * 2,
            xp.log((seen + 1) / (expected + 1)),
            (information + 1) ** -0.5,
            covariates,
        ]
        return xp.tanh(self._layer("summary", xp.concatenate(parts, axis=-1)))

    def read(self, state: Array, summary: Array) -> Array:
        """The GRU's step."""
        xp, width = self.xp, state.shape[-1]
        gates = self.sigmoid(self._layer("gates", xp.concatenate([state, summary], axis=-1)))
        reset, update = gates[..., :width], gates[..., width:]
        proposed = self._layer("candidate", xp.concatenate([reset * state, summary], axis=-1))
        return state + update * (xp.tanh(proposed) - state)

    def evolve(self, state: Array, elapsed: Array) -> Array:
        """The ODE's solution `elapsed[..., 1]` horizons on, by the midpoint method."""

        def velocity(at: Array) -> Array:
            return (self.xp.tanh(self._layer("ode", at)) - at) / 4

        step = elapsed / _ODE_STEPS
        for _ in range(_ODE_STEPS):
            state = state + step * velocity(state + step / 2 * velocity(state))
        return state

    def latent(self, state: Array) -> tuple[Array, Array]:
        """The mean and the standard deviation of z."""
        return self._layer("mean", state), 0.02 + self._softplus(self._layer("spread", state))

    def sigmoid(self, values: Array) -> Array:
        return (1 + self.xp.tanh(values / 2)) / 2

    def _layer(self, name: str, inputs: Array) -> Array:
        outputs = inputs @ self.weights[f"{name}.weight"]
        outputs += self.weights[f"{name}.bias"]
        return outputs

    def _relu(self, values: Array) -> Array:
        return np.maximum(values, 0, out=values) if self.xp is np else values.relu_()

    def _softplus(self, values: Array) -> Array:
        return self.xp.log(1 + self.xp.exp(values.clip(max=30)))
