"""The probability of a link in one window: that its source is active, times that it chooses so."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit

from linkcast.arrays import Floats, Ints
from linkcast.forecasting.adaptation import Conditions, Logits
from linkcast.forecasting.context import Context, conditions
from linkcast.forecasting.shipped import Processes
from linkcast.forecasting.window import Window

TINY = 1e-12


class Estimate(NamedTuple):
    """One value for each pair."""

    value: Floats
    """The probability, or for an uncalibrated model its score."""
    active: Floats
    """The probability that the source has any event."""
    variance: Floats
    """Of the log-odds, over the model's latent."""


class Estimator(Protocol):
    def estimate(self, src: Ints, dst: Ints, explored: Floats | None = None) -> Estimate:
        """Pairs of one source are adjacent. `explored` is what retrieval found of them."""


@dataclass(frozen=True)
class Predictor:
    """The default model's estimator: the shipped networks under one context."""

    processes: Processes
    context: Context
    window: Window

    @cached_property
    def conditions(self) -> Conditions:
        return conditions(self.window, self.context.cut, self.window.exposure)

    @cached_property
    def _link_bias(self) -> Floats:
        return self.context.levels.link_bias

    def estimate(self, src: Ints, dst: Ints, explored: Floats | None = None) -> Estimate:
        return self.combined(self.activity(src), self.link(src, dst, explored))

    def activity(self, src: Ints) -> Logits:
        """Each run of one source is computed once."""
        opens = np.diff(src, prepend=-2) != 0
        inputs, run = self.window.of_nodes(src[opens]), opens.cumsum() - 1
        logits = self.processes.activity.logits(self.context.activity, inputs, self.conditions)
        return Logits(logits.mean[run], logits.spread[run])

    def link(self, src: Ints, dst: Ints, explored: Floats | None = None) -> Logits:
        inputs = self.window.of_pairs(src, dst, explored)
        logits = self.processes.link.logits(self.context.link, inputs, self.conditions)
        return logits._replace(mean=logits.mean + self._link_bias[inputs.group])

    def combined(self, activity: Logits, link: Logits) -> Estimate:
        active, chosen = expit(activity.mean.astype(float)), expit(link.mean.astype(float))
        # A window between two snapshots can hold nothing, however its pairs rank.
        active *= min(self.conditions.exposure * 1e4 + 1e-6, 1)
        probability = (active * chosen).clip(TINY, 1 - TINY)
        variance = ((1 - active) * activity.spread) ** 2 + ((1 - chosen) * link.spread) ** 2
        return Estimate(probability, active, variance / (1 - probability).clip(0.1) ** 2)
