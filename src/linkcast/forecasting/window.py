"""One window as the networks see it: its cut-off, its covariates and its exposure."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from linkcast.arrays import Floats, Ints
from linkcast.forecasting.covariates import covariates
from linkcast.forecasting.exposure import Exposure
from linkcast.forecasting.labels import WindowLabels
from linkcast.history.features import blocks
from linkcast.history.features.cutoff import Cutoff
from linkcast.history.features.edge_features import node_edge_features, pair_edge_features
from linkcast.history.features.nodes import node_features
from linkcast.history.features.pairs import Pairs

_PAIR_COUNT = blocks.PAIR_FEATURES.index("pair_count")


class Inputs(NamedTuple):
    """A row for each node or pair."""

    features: Floats
    own_features: Floats
    """Those that no shipped weight reads, so that each log learns its own."""
    group: Ints
    """1 for a pair that has linked before, otherwise 0. Each group has a level of its own."""


@dataclass(frozen=True)
class Window:
    """`(cutoff.time, end]`. `step` is the grid that the log's times lie on."""

    labels: WindowLabels
    cutoff: Cutoff
    end: int
    step: int

    @cached_property
    def calendar(self) -> Exposure:
        return Exposure(self.cutoff, self.step)

    @cached_property
    def covariates(self) -> Floats:
        return covariates(self.calendar, self.labels.finds_missing)

    @cached_property
    def exposure(self) -> float:
        """As foreseen at the cut-off."""
        if self.labels.finds_missing:
            return 1.0
        return self.calendar.between(self.cutoff.time, self.end)

    @cached_property
    def open_exposure(self) -> float:
        """In hindsight, less any closure."""
        if self.labels.finds_missing:
            return 1.0
        return float(np.diff(self.calendar.while_open(np.array([self.cutoff.time, self.end])))[0])

    def of_nodes(self, nodes: Ints, reverse: bool = False) -> Inputs:
        features = node_features(self.cutoff, nodes, reverse)
        own = node_edge_features(self.cutoff, nodes, reverse)
        return Inputs(features, own, np.zeros(len(nodes), np.int64))

    def of_pairs(self, src: Ints, dst: Ints, explored: Floats | None = None) -> Inputs:
        pairs = Pairs(self.cutoff, src, dst, explored)
        features = blocks.pair_features(pairs)
        repeats = (features[:, _PAIR_COUNT] > 0).astype(np.int64)
        own = np.hstack([blocks.pair_features(pairs, blocks.LOCAL), pair_edge_features(pairs)])
        return Inputs(features, own, repeats)
