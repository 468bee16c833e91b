"""A strictly increasing map from a model's score to log-odds, which keeps the model's ranking."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from linkcast.arrays import Floats, State
from linkcast.forecasting.examples import Rows
from linkcast.forecasting.logistic import fit_correction, fit_logistic
from linkcast.forecasting.saved import require, saved_floats

_KNOTS = 6
_LEAST_RISE = 0.02


@dataclass(frozen=True)
class Monotone:
    """A sum of ramps between knots, and a gentle slope that goes on beyond them."""

    knots: Floats
    coefficients: Floats

    @classmethod
    def fit(cls, rows: Rows) -> Self:
        scores, shares = rows.features[:, -1], np.linspace(0.02, 0.98, _KNOTS)
        # Knots follow both classes: links are few, and theirs is the range that forecasts show.
        classes = [part for part in (scores[rows.labels], scores[~rows.labels]) if len(part)]
        knots = np.unique(
            [np.quantile(part, shares, method="nearest") for part in classes] or [np.zeros(1)]
        )
        design = _design(scores, knots)
        mean, std, lowest = np.full((3, design.shape[1]), [[0.5], [2.0], [_LEAST_RISE]])
        mean[0], std[0], lowest[0] = -6.0, 5.0, -np.inf
        return cls(knots, fit_logistic(design, rows.labels, mean, std, 0.0, _weight(rows), lowest))

    def logits(self, features: Floats) -> Floats:
        """`[1, rows]`"""
        return (_design(features[:, -1], self.knots) * self.coefficients).sum(axis=1)[None]

    def correction(self, rows: Rows, pivot: float) -> Floats:
        return fit_correction(self.logits(rows.features)[0], rows.labels, pivot, 0.0, _weight(rows))

    def to_state(self) -> State:
        return vars(self).copy()

    @classmethod
    def from_state(cls, state: State) -> Self:
        knots = saved_floats(state["knots"], "knots", max(len(state["knots"]), 1))
        require((np.diff(knots) > 0).all(), "knots")
        return cls(knots, saved_floats(state["coefficients"], "ramps", len(knots) + 1))


def _design(scores: Floats, knots: Floats) -> Floats:
    ramps = ((scores[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1)
    slope = np.arcsinh((scores - knots.mean()) / (np.ptp(knots) or 1))
    return np.column_stack([np.ones(len(scores)), ramps, slope])


def _weight(rows: Rows) -> Floats:
    """Rows were drawn by evidence that the score may not reflect, so each stands for its kind."""
    return np.where(rows.labels, 1, 1 / rows.inclusion)
