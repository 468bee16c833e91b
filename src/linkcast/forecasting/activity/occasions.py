"""Each node's past as occasions: a basket, or a burst of messages, counts once."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from linkcast.arrays import Floats, Ints
from linkcast.forecasting.activity.pareto_nbd import Lives
from linkcast.forecasting.labels import pair_keys
from linkcast.forecasting.window import Window

_PER_HORIZON = 32
"""A node's events in one such part of a horizon are one occasion."""
_MEMORY = 12
"""In this many horizons, an occasion's weight in its node's means falls by a factor of e."""


class Marks(NamedTuple):
    """Events as one of their ends sees them, oldest first. An undirected one is here twice."""

    node: Ints
    time: Ints
    value: Floats


def marks(window: Window, start: int, end: int, reverse: bool, column: int | None) -> Marks:
    """Those of `(start, end]`. Their value is a feature column, or 1."""
    history = window.labels.history
    events = history.events.between(start, end).targets
    ends = (events.src, events.dst) if history.symmetric else ((events.src, events.dst)[reverse],)
    value = np.ones(len(events)) if column is None else events.features[:, column].astype(float)
    return Marks(np.stack(ends, 1).ravel(), events.time.repeat(len(ends)), value.repeat(len(ends)))


@dataclass(frozen=True)
class Occasions:
    """Up to a window's cut-off. Arrays have an entry for every node of the history."""

    window: Window
    reverse: bool
    column: int | None

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self._table["node"], minlength=self.window.cutoff.history.node_count)

    def lives(self, nodes: Ints) -> Lives:
        """In horizons of open time."""
        ages = self._table.groupby("node")["age"].agg(["min", "max"]).reindex(nodes, fill_value=0)
        latest, first = ages.to_numpy(float).T
        return Lives((self.counts[nodes] - 1.0).clip(0), first - latest, first)

    def sizes(self) -> Floats:
        """The mean number of events in an occasion."""
        return self._credible_means(self._table["events"].to_numpy()).clip(1)

    def values(self, absolute: bool = False) -> Floats:
        """The mean value of an occasion."""
        return self._credible_means(self._table["magnitude" if absolute else "value"].to_numpy())

    def _credible_means(self, observed: Floats) -> Floats:
        """Bühlmann's estimate: a node's own mean, shrunk as far as nodes vary within themselves."""
        node, counts = self._table["node"].to_numpy(), self.counts
        if not observed.any():
            return np.zeros(len(counts))
        weights = np.exp(-np.minimum(self._table["age"].to_numpy() / _MEMORY, 30))
        sums, total = (np.bincount(node, x, len(counts)) for x in (weights * observed, weights))
        own = sums / np.where(counts > 0, total, 1)
        # On a log scale, or the variances would be those of the few largest orders.
        logs = np.arcsinh(10 * observed / np.median(np.abs(observed[observed != 0])))
        deviations = logs - (np.bincount(node, logs, len(counts)) / counts.clip(1))[node]
        variance = logs.var() + 1e-12
        within = (deviations @ deviations + variance / 2) / (len(node) - (counts > 0).sum() + 1)
        credibility = counts / (counts + within / max(variance - within, variance / 20))
        return credibility * own + (1 - credibility) * own[counts > 0].mean()

    @cached_property
    def _table(self) -> pd.DataFrame:
        window, cutoff = self.window, self.window.cutoff
        first = int(cutoff.history.time[0])
        node, time, value = marks(window, first - 1, cutoff.time, self.reverse, self.column)
        part = (cutoff.now - time) // max(cutoff.horizon // _PER_HORIZON, 1)
        occasion, keys = pd.factorize(pair_keys(node, np.cumsum(np.diff(part, prepend=0) != 0)))
        times = np.zeros(len(keys), np.int64)
        np.maximum.at(times, occasion, time)
        distinct, position = np.unique(np.append(times, cutoff.now), return_inverse=True)
        opened = window.calendar.while_open(distinct)[position]
        sums = {"events": None, "value": value, "magnitude": np.abs(value)}
        columns = {name: np.bincount(occasion, x).astype(float) for name, x in sums.items()}
        return pd.DataFrame({"node": keys >> 32, "age": opened[-1] - opened[:-1], **columns})
