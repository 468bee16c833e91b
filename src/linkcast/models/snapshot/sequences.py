"""Runs of consecutive snapshots as tensors: what a network reads in one step."""

from collections.abc import Iterator
from copy import copy
from typing import Self

import numpy as np
import torch
from torch import Tensor

from linkcast.models.snapshot.features import Features
from linkcast.models.snapshot.series import Series
from linkcast.nn.graph import GraphLayer, Graphs
from linkcast.nn.graph_sparse import SparseMatrix

_MAX_STEPS = 16
_MAX_NODE_STEPS = 250_000


def spans(steps: range, rows: int) -> Iterator[range]:
    """`steps` in runs short enough to back-propagate through in about 2 GB."""
    longest = min(max(_MAX_NODE_STEPS // rows, 2), _MAX_STEPS)
    if steps:
        for part in np.array_split(steps, -(-len(steps) // longest)):
            yield range(part[0], part[-1] + 1)


class GraphSequence:
    """Consecutive snapshots as tensors, with adjacencies normalised once for their graph layer."""

    def __init__(
        self,
        series: Series,
        steps: range,
        features: Features,
        layer: type[GraphLayer],
        device: torch.device,
    ) -> None:
        self.steps, self.rows = steps, series.rows
        self._links = Graphs(series.adjacency(steps), len(steps), layer, device)
        self.stacked, self.graphs = self._links.whole
        held, table = features.factors(series, steps)
        self._table = SparseMatrix.of(table, device)
        self._held = SparseMatrix.selecting(held, table.shape[0], device)

    def __len__(self) -> int:
        return len(self.steps)

    def with_link_dropout(self, share: float) -> Self:
        """A view in which a random `share` of the links can't be seen."""
        view, links = copy(self), self._links
        view.stacked, view.graphs = links.with_link_dropout(share) if share else links.whole
        return view

    def project(self, weight: Tensor) -> Tensor:
        """`X_t @ weight` for every snapshot: `[steps, rows, width]`."""
        return (self._held @ (self._table @ weight)).view(len(self), self.rows, -1)
