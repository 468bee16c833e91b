"""The nodes' input features."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from linkcast.arrays import Floats, Ints, State
from linkcast.data import NodeTable
from linkcast.models.snapshot.series import Series

_FURTHEST = 4.0


@dataclass(frozen=True)
class Features:
    """The paper's X: attributes scaled by their range in training, or else the identity matrix.

    A node has no features until it is seen or listed, and no identity if it came after the fit.
    """

    nodes: int
    low: Floats
    extent: Floats
    length: float
    """A typical row's Euclidean length."""

    @classmethod
    def of(cls, table: NodeTable, nodes: int, until: int) -> Self:
        values = table.values[table.since <= until]
        if not values.size:
            return cls(nodes, np.zeros(0, np.float32), np.zeros(0, np.float32), 1.0)
        low, extent = values.min(0), np.ptp(values, axis=0)
        extent[extent == 0] = 1
        length = np.linalg.norm((values - low) / extent, axis=1).mean()
        return cls(nodes, low, extent, float(length) or 1.0)

    @property
    def has_attributes(self) -> bool:
        return len(self.low) > 0

    @property
    def columns(self) -> int:
        return len(self.low) or self.nodes

    def factors(self, series: Series, steps: range) -> tuple[Ints, sp.sparray]:
        """Each node's row at each step (-1 for none), and the table of those rows."""
        held = np.stack([self._rows_at(series, step) for step in steps]).ravel()
        if not self.has_attributes:
            return held, sp.eye_array(self.nodes)
        used = np.unique(held[held >= 0])
        scaled = (series.history.nodes.values[used] - self.low) / self.extent
        table = sp.csr_array(scaled.clip(-_FURTHEST, _FURTHEST) / self.length)
        return np.where(held < 0, -1, np.searchsorted(used, held)), table

    def _rows_at(self, series: Series, step: int) -> Ints:
        nodes = np.arange(series.rows - 1)
        if not self.has_attributes:
            return np.append(np.where(series.present(step) & (nodes < self.nodes), nodes, -1), -1)
        table = series.history.nodes
        numbered = replace(
            table, values=np.arange(1, len(table.node) + 1, dtype=np.float32)[:, None]
        )
        times = np.full(len(nodes), series.grid.end(series.numbers[step]))
        return np.append(numbered.at(nodes, times)[:, 0].astype(np.int64) - 1, -1)

    def to_state(self) -> State:
        return vars(self).copy()
