"""Ranges for a node's total in a window, from the errors of earlier forecasts of like nodes."""

from typing import NamedTuple

import numpy as np

from linkcast.arrays import Floats

_LEVELS = (0.05, 0.95)
_NEIGHBOURS, _FEWEST = 200, 40


class Totals(NamedTuple):
    """A forecast for each node. All but `probability` are given that it is active."""

    probability: Floats
    events: Floats
    mean: Floats
    scale: Floats
    """The mean that it would have if no value were negative."""


class Errors(NamedTuple):
    """Of earlier forecasts, for the nodes that turned out to be active."""

    events: Floats
    """As forecast."""
    relative: Floats
    """The outcome less the mean, over the scale."""

    def near(self, events: float) -> Floats:
        """The errors of the nearest forecasts. Too few are made up with an exponential's."""
        distance = np.abs(np.log2(self.events / events))
        reach = np.sort(distance)[:_NEIGHBOURS].max(initial=0.25)
        found = self.relative[distance <= reach]
        lacking = max(_FEWEST - len(found), 0)
        return np.append(found, -np.log((np.arange(lacking) + 0.5) / max(lacking, 1)) - 1)


def ranges(totals: Totals, errors: Errors, counts: bool) -> Floats:
    """`[2, nodes]`: the 5% and 95% points of a total that is 0 if its node is idle."""
    bounds, chance = np.zeros((len(_LEVELS), len(totals.mean))), totals.probability
    levels = np.array(_LEVELS)[:, None]
    # Where each level falls among the active outcomes, if it is above 0 and if it is below.
    all_shares = np.stack([1 - (1 - levels) / chance, levels / chance])
    group = np.round(2 * np.log2(totals.events)) / 2
    for octaves in np.unique(group):
        rows, sample = group == octaves, np.sort(errors.near(2.0**octaves))
        positions = np.arange(1, len(sample) + 1) / (len(sample) + 1)
        shares = all_shares[..., rows]
        points = totals.mean[rows] + totals.scale[rows] * np.interp(shares, positions, sample)
        above, below = np.round(points).clip(1) if counts else points
        above, below = np.where(shares[0] > 0, above, 0), np.where(shares[1] < 1, below, 0)
        bounds[:, rows] = above.clip(0) + below.clip(max=0)
    return bounds
